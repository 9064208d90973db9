package protocol

import "fmt"

// StudyID is the ID of a study's workflow, before step.Route.WorkflowID qualifies it with the store.
//
// The SDK copies the ID into a gRPC header, which takes only printable ASCII, so each other character becomes "~" and
// its UTF-8 bytes in hexadecimal. No study name contains "~", so IDs are distinct. The longest has 206 bytes, and SQL
// databases store 255. Percent-encoding would take 246 bytes, and URLs of Temporal's web UI would decode it.
func StudyID(name string) string {
	id := []byte("study/")
	for _, character := range name {
		if character >= ' ' && character <= '~' {
			id = append(id, byte(character))
		} else {
			id = fmt.Appendf(id, "~%x", string(character))
		}
	}
	return string(id)
}

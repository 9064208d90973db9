package step

// Hints is the input file of RCA and ITML, as a client uploads it. Rows are named by their ids, or by their numbers
// from 0 if they have none. Its JSON is part of the store's format.
type Hints struct {
	Chunklets   [][]string  `json:"chunklets,omitempty"`
	MustLinks   [][2]string `json:"must_links,omitempty"`
	CannotLinks [][2]string `json:"cannot_links,omitempty"`
}

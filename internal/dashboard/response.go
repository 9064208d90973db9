package dashboard

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"

	"go.uber.org/zap"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
)

// The messages that a client sees when a service fails. The error itself can name addresses and paths, so it is only logged.
const (
	storeUnavailableMessage    = "The store cannot be read, so this page may be out of date."
	temporalUnavailableMessage = "Temporal cannot be reached, so this page shows only what the store holds."
	noServerMessage            = "No Temporal server is running here, so no study is running."

	studyReadFailedMessage = "This study cannot be read; --log-level info logs the cause."
)

// publicError has a message that is safe to show to a client, and a cause that is only logged.
type publicError struct {
	message string
	cause   error
}

func (e publicError) Error() string { return e.message }

// apiResponse is the JSON document of every /api endpoint.
type apiResponse struct {
	Data     any      `json:"data,omitempty"`
	Problems []string `json:"problems,omitempty"`
}

// responseBody is the body of a response with its entity tag.
type responseBody struct {
	data []byte
	etag string
}

func newResponseBody(data []byte) responseBody {
	return responseBody{data: data, etag: `"` + artifacts.Digest(data) + `"`}
}

func (b responseBody) getExtraTTL() time.Duration {
	return time.Duration(len(b.data)) * 5 * time.Microsecond
}

func (b responseBody) serve(w http.ResponseWriter, r *http.Request, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("ETag", b.etag)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(b.data))
}

func newTextHandler(getText func() string, contentType string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		newResponseBody([]byte(getText())).serve(w, r, contentType)
	}
}

// newJSONHandler serves the result of read as an apiResponse. All clients share a cached response for each URL, and the
// entity tag avoids resending one that has not changed.
func (d *Dashboard) newJSONHandler(read func(query url.Values) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := d.apiResponses.get(r.URL.RequestURI(), func(responseBody) (responseBody, error) {
			var response apiResponse
			if data, err := read(r.URL.Query()); err != nil {
				response.Problems = append(response.Problems, d.toPublicMessage(err))
			} else {
				response.Data = data
			}
			if _, err := d.temporal.getHealthyClient(d.ctx); err != nil {
				response.Problems = append(response.Problems, d.toPublicMessage(publicError{temporalUnavailableMessage, err}))
			}
			data, err := json.Marshal(response)
			return newResponseBody(data), err
		})
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		body.serve(w, r, "application/json")
	}
}

// toPublicMessage returns the text that a client may see for err, and logs any cause that it withholds.
func (d *Dashboard) toPublicMessage(err error) string {
	if _, isBadInput := errors.AsType[config.InputError](err); isBadInput || artifacts.IsUnreadable(err) {
		return err.Error()
	}
	public, ok := errors.AsType[publicError](err)
	if !ok {
		public = publicError{storeUnavailableMessage, err}
	}
	d.log.Info(public.message, zap.Error(public.cause))
	return public.message
}

// Package bundle applies an exported model to users' files: it embeds rows, decodes embeddings and finds geodesics.
// It needs only the files of the export.
package bundle

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/models"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// The versions of the export layout. Add one for any change that older releases could misread.
const (
	// Format is that of a model that was fitted on the dataset's rows.
	Format = 1
	// ChainFormat is that of a model with an input method, whose files have the names of InputPrefix.
	ChainFormat = 2
	// CommandFormat is that of a user's command, which has embeddings and outputs but no ModelFile.
	CommandFormat = 3
	// PreprocessingFormat is like Format, for a dataset with datasets.Preprocessing. In a chain it is that of the first link.
	PreprocessingFormat = 4
)

// The files of an export that this package reads, in addition to SPLIT.npy.
const (
	MetadataFile     = "model.json"
	ModelFile        = "model.safetensors"
	MetricFile       = "metric.safetensors"
	TrainingRowsFile = "fitted.safetensors" // See MarshalTrainingRows.
	RowsFile         = "rows.csv"
)

// ErrCommand means that the model, or an input method of it, is a user's command.
var ErrCommand = errors.New("the model is a command, which isosweep runs only for a study file; " +
	`"isosweep export" writes its embeddings and outputs, which your own code can load`)

// fittedRowsTensor is the name of the only array in TrainingRowsFile.
const fittedRowsTensor = "rows"

// Metadata holds the fields of model.json that are needed to apply the model.
type Metadata struct {
	Format int    `json:"isosweep_export"`
	ID     string `json:"id"`
	Model  string `json:"model"`
	models.Metric
	// Digest is the SHA-256 of ModelFile.
	Digest string `json:"digest"`
	// Width is the number of values in a row, and Input describes the training data's columns or image shape.
	Width int                  `json:"width"`
	Input datasets.Description `json:"input"`
	// ReconstructionErrorP99 is the 99th percentile of the training rows' mean squared reconstruction errors.
	ReconstructionErrorP99 float64 `json:"usual_error,omitempty"`
}

// Bundle is an exported model.
type Bundle struct {
	Metadata
	// Model takes scaled rows. If the model has an input method, Model is the whole chain.
	Model *models.Model
	// lastLink is the model in ModelFile, and inputBundle its input method, or nil.
	lastLink    *models.Model
	inputBundle *Bundle
	// getTrainingRows reads TrainingRowsFile once.
	getTrainingRows func() (matrix.Rows, error)
	readFile        func(name string) ([]byte, error)
}

// OpenFolder opens a directory that "isosweep export" wrote.
func OpenFolder(directory string) (*Bundle, error) {
	b, err := Open(func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(directory, name)) })
	if err != nil && !errors.Is(err, ErrCommand) {
		return nil, fmt.Errorf("%s is not a complete export: %w", directory, err)
	}
	return b, err
}

// Open opens an export. readFile returns the contents of the export's file with a given name.
// Optional files are read only when a method needs them.
func Open(readFile func(name string) ([]byte, error)) (*Bundle, error) {
	b := &Bundle{readFile: readFile}
	b.getTrainingRows = sync.OnceValues(b.readTrainingRows)
	text, err := readFile(MetadataFile)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &b.Metadata)
	if b.Format == CommandFormat {
		return nil, ErrCommand
	}
	if err != nil || b.Format < 1 || b.Width < 1 {
		return nil, errors.Join(fmt.Errorf("its %s does not describe an isosweep model", MetadataFile), err)
	}
	if b.Format > PreprocessingFormat {
		return nil, fmt.Errorf("it has format %d, and this isosweep reads up to %d; upgrade it", b.Format, PreprocessingFormat)
	}
	file, err := readFile(ModelFile)
	if err != nil {
		return nil, err
	}
	if fmt.Sprintf("%x", sha256.Sum256(file)) != b.Digest {
		return nil, fmt.Errorf("its %s is corrupt, or does not match the digest in %s; export it again", ModelFile, MetadataFile)
	}
	b.Model, err = models.Load(b.Metadata.Model, file)
	if err != nil {
		return nil, err
	}
	b.lastLink = b.Model
	if b.Format == ChainFormat {
		if err := b.openChain(); err != nil {
			return nil, err
		}
	}
	for _, width := range []int{b.Model.Width, len(b.Input.Columns), b.Input.Image.Size()} {
		if width != 0 && width != b.Width {
			return nil, fmt.Errorf("its %s has inconsistent row widths, %d and %d; export it again", MetadataFile, b.Width, width)
		}
	}
	return b, b.Model.Scaling.Validate(b.Width)
}

// readOptionalFile reads a file that only some methods need.
func (b *Bundle) readOptionalFile(name string) ([]byte, error) {
	file, err := b.readFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the export lacks %s, which this operation needs; copy the whole directory, or export it again", name)
	}
	return file, err
}

// MarshalTrainingRows returns the contents of TrainingRowsFile: the scaled training rows, which a non-parametric model needs for embedding.
func MarshalTrainingRows(rows matrix.Rows) ([]byte, error) {
	var w tensorfile.Writer
	tensorfile.PutRows(&w, fittedRowsTensor, rows)
	return w.Bytes(struct{}{})
}

func (b *Bundle) readTrainingRows() (matrix.Rows, error) {
	file, err := b.readOptionalFile(TrainingRowsFile)
	if err != nil {
		return nil, err
	}
	r, err := tensorfile.Open(file, &struct{}{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", TrainingRowsFile, err)
	}
	rows := tensorfile.GetRows(r, fittedRowsTensor)
	return rows, r.Err()
}

// Columns returns the column names of a row. They are the training table's column names, or else x1, x2 and so on.
func (b *Bundle) Columns() []string {
	if len(b.Input.Columns) > 0 {
		return b.Input.Columns
	}
	return makeNumberedNames("x", b.Width)
}

// EmbeddingColumns returns the column names of an embedding: z1, z2 and so on.
func (b *Bundle) EmbeddingColumns() []string { return makeNumberedNames("z", b.Model.Latent) }

func makeNumberedNames(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i+1)
	}
	return names
}

func (b *Bundle) requireDecoder() error {
	if b.lastLink.Parametric == nil {
		return fmt.Errorf("%s has no decoder; autoencoders and linear methods, such as irae and pca, have one", b.Metadata.Model)
	}
	if b.inputBundle != nil {
		if err := b.inputBundle.requireDecoder(); err != nil {
			return fmt.Errorf("its input %w", err)
		}
	}
	return nil
}

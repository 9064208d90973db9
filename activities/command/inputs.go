package command

import (
	"archive/tar"
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"

	"codeberg.org/sbinet/npyio"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
)

// writeInputs writes the program's files, parameters and rows to the working directory.
func (a *attempt) writeInputs(ctx context.Context) error {
	root, err := os.OpenRoot(a.directory.path)
	if err != nil {
		return err
	}
	defer root.Close()
	if digest := a.Files[catalog.CommandArchive]; digest != "" {
		if err := a.extractArchive(ctx, root, digest); err != nil {
			return err
		}
	}
	if err := a.writeParams(root); err != nil {
		return err
	}
	if err := errors.Join(root.Mkdir(catalog.CommandInputDirectory, 0o700), root.Mkdir(catalog.CommandOutputDirectory, 0o700)); err != nil {
		return err
	}
	if a.data == nil {
		return nil
	}
	for _, split := range a.data.Splits() {
		if err := a.writeSplit(root, split); err != nil {
			return err
		}
	}
	description := struct {
		Image   matrix.ImageShape `json:"image,omitzero"`
		Columns []string          `json:"columns,omitempty"`
	}{a.data.Image, a.data.Columns}
	return writeJSON(root, path.Join(catalog.CommandInputDirectory, "dataset.json"), description)
}

// extractArchive writes the files of the archive blob with the digest under root. It returns nil only if the whole blob has that digest.
func (a *attempt) extractArchive(ctx context.Context, root *os.Root, digest string) error {
	blob, err := a.Store.OpenBlob(ctx, digest)
	if err != nil {
		return executor.WrapStoreError(err)
	}
	defer blob.Close()
	extractErr := extractFiles(root, tar.NewReader(blob))
	if _, err := io.Copy(io.Discard, blob); err != nil { // This also repeats an error of an earlier read.
		return executor.WrapStoreError(err)
	}
	return extractErr
}

func extractFiles(root *os.Root, archive *tar.Reader) error {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = root.MkdirAll(path.Dir(header.Name), 0o700)
		}
		if err == nil {
			err = writeFile(root, header.Name, func(file *os.File) error {
				_, err := io.Copy(file, archive)
				return errors.Join(err, file.Chmod(0o700))
			})
		}
		if err != nil {
			return err
		}
	}
}

func (a *attempt) writeParams(root *os.Root) error {
	var declared map[string]json.RawMessage
	if err := json.Unmarshal(a.Command.Params, &declared); err != nil {
		return err
	}
	params := map[string]any{"seed": a.Seed, "latent": a.params.Latent}
	if a.params.PauseBudget > 0 {
		params["stop_at"] = a.params.PauseBudget
	}
	for name, value := range declared {
		params[name] = value
	}
	return writeJSON(root, catalog.CommandParamsFile, params)
}

// writeSplit writes the rows of a split and, for a supervised program, its labels.
func (a *attempt) writeSplit(root *os.Root, split datasets.NamedSplit) error {
	stem := path.Join(catalog.CommandInputDirectory, split.Name)
	err := writeFile(root, stem+".npy", func(file *os.File) error {
		writer := formats.NewNPYWriter(file, split.Rows.Width())
		row := make([]float32, split.Rows.Width())
		for i := range split.Rows.Len() {
			split.Rows.CopyRow(row, i)
			if err := writer.Write(row); err != nil {
				return err
			}
		}
		return writer.Close()
	})
	if err != nil || !a.Command.IsSupervised || len(a.data.Train.Labels) == 0 {
		return err
	}
	labels := make([]int64, len(split.Labels))
	for i, label := range split.Labels {
		labels[i] = int64(label)
	}
	return writeFile(root, stem+"_labels.npy", func(file *os.File) error {
		buffered := bufio.NewWriter(file)
		return errors.Join(npyio.Write(buffered, labels), buffered.Flush())
	})
}

func writeJSON(root *os.Root, name string, value any) error {
	return writeFile(root, name, func(file *os.File) error {
		encoder := json.NewEncoder(file)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	})
}

// writeFile creates the file called name, and calls write with it.
func writeFile(root *os.Root, name string, write func(*os.File) error) error {
	file, err := root.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

package html

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/internal/report/figure"
	"github.com/isosweep/isosweep/starter"
)

// Table is the results table, with the paper's scores where the setting matches.
type Table struct {
	report.Table
	PaperRows []PaperRow `json:"papers,omitempty"`
}

// PaperRow is the paper's row for one method and latent size.
type PaperRow struct {
	// RowIndex is the row that this one follows: the group's selected candidate, or else its last.
	RowIndex int    `json:"below"`
	Label    string `json:"label"`
	// Scores has a cell for each of the table's leading columns, which is empty if the paper lacks that score.
	Scores []string `json:"scores"`
	// Setting says how the setting of the row at RowIndex differs from the paper's.
	Setting string `json:"setting"`
}

func newTable(results starter.Results) Table {
	table := Table{Table: report.NewTable(results)}
	var markNotes []string // The page's legend lists only the columns, so the marks are explained among the notes.
	for _, mark := range table.Marks {
		markNotes = append(markNotes, fmt.Sprintf("%s marks %s.", mark.Term, mark.Description))
	}
	table.Notes = slices.Concat(markNotes, table.Notes)
	publicationsByTrialID := figure.FindPublications(results)
	groupStartRow := 0
	for _, group := range results.GroupTrials() {
		candidateIndex := slices.IndexFunc(group, func(c starter.Candidate) bool { return c[0].Selected })
		if candidateIndex < 0 {
			candidateIndex = len(group) - 1
		}
		if publication, ok := publicationsByTrialID[group[candidateIndex][0].ID]; ok {
			table.PaperRows = append(table.PaperRows, newPaperRow(publication, groupStartRow+candidateIndex, table.Columns))
		}
		groupStartRow += len(group)
	}
	if len(table.PaperRows) > 0 {
		table.Notes = append(table.Notes, figure.PublicationNote)
	}
	return table
}

func newPaperRow(publication figure.Publication, rowIndex int, columns []report.Column) PaperRow {
	paper := PaperRow{
		RowIndex: rowIndex, Label: fmt.Sprintf("the paper, table %d", publication.Table), Setting: "the same setting, as far as it is stated",
	}
	if len(publication.Differences) > 0 {
		paper.Setting = "ours has " + strings.Join(publication.Differences, "; ")
	}
	for i, column := range columns {
		if score, ok := publication.Scores[column.Score]; ok && column.Split == "test" {
			paper.Scores = append(paper.Scores, make([]string, i-len(paper.Scores))...)
			paper.Scores = append(paper.Scores, fmt.Sprintf("%.2f", score))
		}
	}
	return paper
}

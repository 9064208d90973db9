package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil/browser"
)

func TestReport_WritesPageAndFigures(t *testing.T) {
	const label = "</script><b>"
	env := newTestEnv(t)
	env.writeFile("cells.csv", strings.ReplaceAll(generateCellsCSV(), ",B\n", ","+label+"\n"))
	study := cellsDataset + "network: {widths: [8]}\ntrain: {epochs: 2}\nmethods: [{model: pca}, {model: ae}]\n"
	trials := env.runStudy("s", study).parseTrials()
	pca, ae := trials[0], trials[1]
	assertContainsAll(t, env.readFile("results/s/report.html"), pca.Digest, ae.Digest, `"id":"latent-2d"`)

	// A cached run reuses the figures if the results are the same, and redraws them otherwise.
	firstPlot := env.readFile("results/s/latent.png")
	const figureCache = "results/s/.isosweep-figure-cache.json"
	// The edited title shows whether a run reuses the cached figure.
	env.writeFile(figureCache, strings.Replace(env.readFile(figureCache), "Latent spaces, m = 2", "drawn before", 1))
	env.runStudy("s", study)
	assertContainsAll(t, env.readFile("results/s/report.html"), "drawn before", "submission 2", "1 cached")
	env.runStudy("s", strings.Replace(study, ", {model: ae}", "", 1))
	assert.NotContains(t, env.readFile("results/s/report.html"), "drawn before")
	assert.NotEqual(t, firstPlot, env.readFile("results/s/latent.png"))

	env.runStudy("s", study)

	// Without the autoencoder's scores, only 1 of the 2 trials is done.
	scoreManifestDirectory := env.glob("home/store/manifests/*/" + ae.ID + "*")[0]
	require.NoError(t, os.RemoveAll(env.resolvePath(scoreManifestDirectory)))
	env.writeFile("figures/notes.txt", "user data")
	env.runCommand("report", "s", "--out", "half/s.html", "--figures", "figures", "--classes", label+", T",
		"--colour", "weight", "--view", "-30,10", "--width", "3.5in")
	assert.Contains(t, env.readFile("figures/latent-2d-by-weight.svg"), `width="252pt"`)
	assert.Contains(t, env.readFile("half/s.html"), `"view":{"azimuth":-30,"elevation":10}`)
	assert.Len(t, env.glob("figures/latent-2d-classes.*"), 4, "one file for each figure format")
	assert.Equal(t, "user data", env.readFile("figures/notes.txt"), "the user's file")

	// An earlier report's figure is replaced, unless it has been edited.
	earlierFigure := env.readFile("figures/latent-2d-classes.csv")
	env.runCommand("report", "s", "--out", "directory", "--figures", "figures", "--classes", "T")
	assert.NotEqual(t, earlierFigure, env.readFile("figures/latent-2d-classes.csv"))
	assert.Contains(t, env.readFile("directory/report.html"), "1 of 2 trials done")
	env.writeFile("figures/latent-2d.svg", "edited")
	env.assertRejected("report s --figures figures", "latent-2d.svg has been changed")
	assert.Equal(t, "edited", env.readFile("figures/latent-2d.svg"), "an edited figure")

	env.assertRejected("report s --classes U", `there is no class "U"`)
	env.assertRejected("report s --colour wieght", `Did you mean "weight"?`)
	env.assertRejected("report t", `has no study "t"`)
	env.assertRejected("report s --out cells.csv", "the directory of --out")

	// The page works in a browser, escapes the label, and requests nothing but itself.
	tab := browser.Start(t).OpenFile(env.resolvePath("half/s.html"), viewportWidth)
	assertContainsAll(t, tab.Text(".results"), "pca *", "paused after ", ae.ID)
	assertContainsAll(t, tab.Text("#figure-latent-2d"), label, pca.ID)
	tab.Click("#figure-latent-2d .none")
	tab.Click("#figure-latent-2d-classes .key")
	tab.ScrollToPoint("#figure-latent-2d .plot", 0.5, 0.5)
	// Hover over the first non-background pixel of the canvas, which is part of a point of the only visible class.
	fractions := browser.Eval[[2]float64](tab, `{
		const canvas = document.querySelector("#figure-latent-2d canvas"), {width, height} = canvas;
		const {data} = canvas.getContext("2d").getImageData(0, 0, width, height);
		const isOpaque = i => data[i - i % 4 + 3] === 255; // A pixel has 4 bytes, and the last is alpha.
		const pixel = Math.floor(data.findIndex((value, i) => value < 200 && isOpaque(i)) / 4);
		[pixel % width / width, pixel / width / height] }`)
	tab.Hover(tab.ScrollToPoint("#figure-latent-2d .plot", fractions[0], fractions[1]))
	assertContainsAll(t, tab.Text(".tooltip"), label, "id\n@c", "weight")
	assert.Equal(t, 0, tab.Count("b"), "elements from a label")
	assert.Empty(t, tab.Errors())
	assert.Len(t, tab.Requests(), 1, "requests")
}

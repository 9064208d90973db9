package main

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/cli"
	. "github.com/isosweep/isosweep/internal/testutil"
)

// readManualPages returns the text of each Markdown page, keyed by path.
func readManualPages() map[string]string {
	pages := map[string]string{}
	for _, path := range append(Must(filepath.Glob("../../docs/*.md")), Must(filepath.Glob("../../*.md"))...) {
		pages[path] = string(Must(os.ReadFile(path)))
	}
	return pages
}

// collectHelpTexts returns the help of a command and of all its subcommands, keyed by command path, such as "artifacts
// gc".
func collectHelpTexts(t *testing.T, commandPath ...string) map[string]string {
	var stdout, stderr strings.Builder
	assert.Equal(t, exitSuccess, cli.Main(append(slices.Clone(commandPath), "--help"), &stdout, &stderr),
		"the exit code of help for "+strings.Join(commandPath, " "))
	helpTexts := map[string]string{strings.Join(commandPath, " "): stdout.String()}
	_, commands, _ := strings.Cut(stdout.String(), "Available Commands:\n")
	commands, _, _ = strings.Cut(commands, "\n\n")
	for line := range strings.Lines(commands) {
		maps.Copy(helpTexts, collectHelpTexts(t, append(slices.Clone(commandPath), strings.Fields(line)[0])...))
	}
	return helpTexts
}

func TestManual_NamesEveryCommandAndOnlyExistingFlags(t *testing.T) {
	helpTexts := collectHelpTexts(t)
	pages := readManualPages()
	for name := range helpTexts {
		if words := strings.Fields(name); len(words) == 1 && name != "help" {
			assert.Contains(t, pages["../../docs/commands.md"], "`"+name)
		}
	}
	// commandPattern matches "isosweep COMMAND [SUBCOMMAND] ARGUMENTS", up to a comment, a pipe or a redirection.
	commandPattern := regexp.MustCompile("(?m)(?:^|`|\\$ |^bin/)isosweep ([a-z]+)( [a-z]+)?([^`#|>\n]*)")
	flagPattern := regexp.MustCompile(`--[a-z-]+`)
	codePattern := regexp.MustCompile("(?s)```.*?```|`[^`]+`")
	var commandCount int
	for path, page := range pages {
		code := strings.Join(codePattern.FindAllString(page, -1), "\n")
		for _, match := range commandPattern.FindAllStringSubmatch(code, -1) {
			commandLine, command, subcommand, arguments := match[0], match[1], match[2], match[3]
			commandCount++
			help := cmp.Or(helpTexts[command+subcommand], helpTexts[command])
			assert.NotEmpty(t, help, "%s: unknown command in %s", path, commandLine)
			for _, flagName := range flagPattern.FindAllString(arguments, -1) {
				assert.Contains(t, flagPattern.FindAllString(help, -1), flagName, "%s: %s", path, commandLine)
			}
		}
	}
	assert.Greater(t, commandCount, 20, "commands in the manual")
}

// listAnchors returns the URL fragment of each heading of a Markdown page.
func listAnchors(page string) (anchors []string) {
	punctuationPattern := regexp.MustCompile(`[^\pL\pN _-]`)
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, "#") {
			heading := strings.TrimSpace(punctuationPattern.ReplaceAllString(line, ""))
			anchors = append(anchors, strings.ReplaceAll(strings.ToLower(heading), " ", "-"))
		}
	}
	return anchors
}

func TestManual_HasNoBrokenLinks(t *testing.T) {
	relativeLinkPattern := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	pages := readManualPages()
	linkCount := 0
	for path, page := range pages {
		for _, match := range relativeLinkPattern.FindAllStringSubmatch(page, -1) {
			link, file, anchor := match[0], match[1], match[2]
			linkCount++
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			_, err := os.Stat(target)
			assert.NoError(t, err, "%s: %s", path, link)
			if anchor != "" {
				assert.Contains(t, listAnchors(pages[target]), anchor, "%s: %s", path, link)
			}
		}
	}
	assert.Positive(t, linkCount)
}

func TestCommands_PrintVersionSchemaAndCompletions(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	assertContainsAll(t, env.runCommand("version"), "isosweep ", "go1.")
	assertContainsAll(t, env.runCommand("schema"), `"$schema"`, `"bfloat16"`)
	assert.Contains(t, env.runCommand("completion", "bash"), "__start_isosweep")
	env.runStudy("first", shortTraining+"methods: [{model: pca}]")
	assert.Contains(t, env.runCommand("__complete", "results", ""), "first\n")
	assert.Contains(t, env.runCommand("__complete", "run", ""), "yaml\n")
}

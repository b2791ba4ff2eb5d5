package report

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/hotpath/hotpath/internal/testenv"
)

func TestInChromium(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	const markup = `</title><img src=x><script>document.title="run"</script>`
	run := read("result/testdata/format1.json")
	run.Name, run.URL, run.Levels[1].Examples["status"] = "登录 "+markup, "http://host/"+markup, markup
	browser := testenv.Browse(t, testenv.Must(OfRun(run).HTML()))

	for expression, want := range map[string]any{
		`document.title`:                         run.Name,
		`document.querySelector("h1").innerText`: run.Name,
		`document.querySelector(".prose tr:last-child td:last-child").innerText`: markup,
		`document.querySelectorAll("img, script, link, [src], [href]").length`:   0.0,
		`performance.getEntriesByType("resource").length`:                        0.0,
		`[...document.querySelectorAll("figure h2")].map(e => e.innerText) + ""`: "QPS and mean latency,Success rate,Errors by kind,Latency percentiles",
		`document.documentElement.scrollWidth <= innerWidth`:                     true,
	} {
		if got := browser.Evaluate(expression); got != want {
			t.Errorf("%s is %v, want %v", expression, got, want)
		}
	}

	const tips = `[...document.querySelectorAll(".tip")].filter(e => e.checkVisibility()).map(e => e.innerText).join()`
	if shown := browser.Evaluate(tips); shown != "" {
		t.Errorf("before hovering: %q", shown)
	}
	browser.Hover(`document.querySelectorAll(".column")[1]`)
	level := run.Levels[1]
	want := fmt.Sprintf("500 connections\nQPS %.0f\nmean latency >%s", level.QPS, figure(level.Latency.Mean))
	if shown := strings.ReplaceAll(browser.Evaluate(tips).(string), " \n", "\n"); shown != want {
		t.Errorf("on hovering: got %q, want %q", shown, want)
	}

	drawnAt := browser.Evaluate(`(column => (dot => 100 * (column.bottom - dot.y - dot.height/2) / column.height)
		(document.querySelectorAll("figure")[1].querySelectorAll(".dot")[1].getBoundingClientRect()))
		(document.querySelectorAll("figure")[1].querySelector(".column").getBoundingClientRect())`).(float64)
	if math.Abs(drawnAt-level.SuccessPercent) > 0.5 {
		t.Errorf("success of %v%% is drawn at %v%%", level.SuccessPercent, drawnAt)
	}
}

package benchmarks

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hotpath/hotpath/django"
	"github.com/hotpath/hotpath/flask"
	"github.com/hotpath/hotpath/internal/pysession/pysessiontest"
	"github.com/hotpath/hotpath/internal/testenv"
)

const sessionSecret = "the secret"

// BenchmarkSessionCookie goes from a Cookie header to the ID of the user who is logged in. Python
// wrote the cookies, which are compressed. There are 500, so that the CPU cannot learn one's branches.
func BenchmarkSessionCookie(b *testing.B) {
	b.Run("flask", func(b *testing.B) {
		app := testenv.Must(flask.New(flask.Config{SecretKey: sessionSecret}))
		checkCookies(b, "flask", func(r *http.Request) string { return app.Session(r).UserID() })
	})
	b.Run("django", func(b *testing.B) {
		app := djangoInMemory()
		checkCookies(b, "django", func(r *http.Request) string { return testenv.Must(app.Session(r)).UserID() })
	})
}

const firstUserID = 1000

// djangoInMemory has the users of sessions_turns.py, and keeps sessions in signed cookies.
func djangoInMemory() *django.App {
	users := map[string]django.User{}
	for i := range 500 {
		id := strconv.Itoa(firstUserID + i)
		users[id] = django.User{ID: id, PasswordHash: fmt.Sprintf("pbkdf2_sha256$1000000$%022s$%043d=", id, 0)}
	}
	return testenv.Must(django.New(django.Config{
		SecretKey:     sessionSecret,
		SignedCookies: true,
		LoadUser:      func(_ context.Context, id string) (django.User, error) { return users[id], nil },
		RecordLogin:   func(context.Context, string, time.Time) error { return nil },
	}))
}

func checkCookies(b *testing.B, framework string, userID func(*http.Request) string) {
	file := filepath.Join(b.TempDir(), "cookies")
	ask := timeInChild(b, pysessiontest.Python(b, "testdata/sessions_turns.py", framework, file))
	ask()
	var requests []*http.Request
	var ids []string
	for i, header := range strings.Split(string(testenv.Must(os.ReadFile(file))), "\n") {
		requests = append(requests, &http.Request{Header: http.Header{"Cookie": {header}}})
		ids = append(ids, strconv.Itoa(firstUserID+i))
	}
	checkAll := func() {
		for i, r := range requests {
			if got := userID(r); got != ids[i] {
				b.Fatalf("got user %q, want %s", got, ids[i])
			}
		}
	}
	// With more passes, the two sides' turns take about as long.
	const passes = 10
	cookies := float64(len(requests))
	alternate(b, "ns",
		rival{"hotpath", func() float64 {
			start := time.Now()
			for range passes {
				checkAll()
			}
			return float64(time.Since(start)) / passes / cookies
		}},
		rival{"python", func() float64 { return float64(ask()) / cookies }})
	b.ReportMetric(testing.AllocsPerRun(1, checkAll)/cookies, "hotpath-allocs")
}

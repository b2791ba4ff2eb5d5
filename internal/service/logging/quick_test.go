package logging

import (
	"bytes"
	"io"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/hotpath/hotpath/internal/testenv"
)

func randomText(random *rand.Rand) string {
	text := []string{"", "GET", "/login?a=<b>&c", "two words"}[min(3, random.IntN(30))]
	if random.IntN(30) == 0 {
		text += []string{string([]byte{byte(random.Uint32())}), "é", "\u2028", `"`, `\`, "\n"}[random.IntN(6)]
	}
	return text
}

func randomAttributes(random *rand.Rand, most int) (attributes []slog.Attr) {
	for range random.IntN(most + 1) {
		value := slog.StringValue(randomText(random))
		switch random.IntN(20) {
		case 0:
			value = slog.AnyValue([]any{nil, 1.5, time.Second, true}[random.IntN(4)])
		case 1, 2, 3:
			value = slog.GroupValue(randomAttributes(random, most/2)...)
		case 4, 5, 6:
			value = slog.Int64Value(int64(random.Uint64()) >> random.IntN(64))
		}
		attributes = append(attributes, slog.Attr{Key: randomText(random), Value: value})
	}
	return attributes
}

func TestQuickJSONMatchesSlog(t *testing.T) {
	const records = 20_000
	var want, passedOn bytes.Buffer
	random, quick := rand.New(rand.NewPCG(1, 2)), 0
	zone := time.FixedZone("", -(3*60+30)*60)
	for range records {
		when := time.Unix(random.Int64N(1<<32), random.Int64N(1000)*1e6).In(zone)
		when = []time.Time{{}, when.AddDate(9000, 0, 0), when.AddDate(-2500, 0, 0), when.UTC(), when}[min(4, random.IntN(40))]
		r := slog.NewRecord(when, slog.Level(random.IntN(13)-4), randomText(random), 0)
		r.AddAttrs(randomAttributes(random, 8)...)
		want.Reset()
		passedOn.Reset()
		_ = slog.NewJSONHandler(&want, nil).Handle(t.Context(), r)
		out := &output{writers: []io.Writer{&passedOn}}
		_ = quickJSON{slog.NewJSONHandler(&passedOn, nil), out}.Handle(t.Context(), r)
		if passedOn.Len() == 0 {
			quick++
		}
		if out.flush(); passedOn.String() != want.String() {
			t.Fatalf("got  %swant %s", &passedOn, &want)
		}
	}
	if quick < records/4 || quick > records*3/4 {
		t.Errorf("%d of %d records took the quick way, so one of the ways is hardly tested", quick, records)
	}
}

func BenchmarkRequestLine(b *testing.B) {
	log := testenv.Must(Open([]string{"stdout"}, io.Discard, nil, slog.LevelInfo, true))
	r := slog.NewRecord(time.Now(), slog.LevelInfo, "request", 0)
	r.Add("method", "GET", "path", "/healthz", "status", 200, "bytes", 16, "duration_us", 12, "client", "127.0.0.1", "request_id", "0123456789abcdef0123456789abcdef")
	for name, handler := range map[string]slog.Handler{"quick": log.Handler(), "slog": slog.NewJSONHandler(log.out, nil)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_ = handler.Handle(b.Context(), r)
			}
		})
	}
}

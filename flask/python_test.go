package flask

import (
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hotpath/hotpath/internal/pysession/pysessiontest"
	"github.com/hotpath/hotpath/internal/pysession/pysessiontest/draw"
	"github.com/hotpath/hotpath/internal/testenv"
)

type (
	browser = pysessiontest.Browser
	tb      = pysessiontest.TB
)

var newBrowser = pysessiontest.NewBrowser

const (
	secret = "the secret"
	day    = 24 * 60 * 60
	whoami = "current_user.get_id(), login_fresh()"
)

func TestMain(m *testing.M) {
	testenv.SeedRapid()
	os.Exit(m.Run())
}

func startFlask(t *testing.T) pysessiontest.Peer {
	return pysessiontest.Start(t, "testdata/flask_peer.py")
}

func newApp(c Config) *App {
	if c.SecretKey == "" {
		c.SecretKey = secret
	}
	return testenv.Must(New(c))
}

func logIn(t tb, app *App, b *browser, id string, remember bool) {
	t.Helper()
	b.Receive(t, func(w http.ResponseWriter) error { return app.Session(b.Request()).Login(w, id, remember) })
}

func expectUser(t tb, app *App, b *browser, id string, fresh bool, refused error) {
	t.Helper()
	s := app.Session(b.Request())
	if s.UserID() != id || s.Fresh() != fresh || !errors.Is(s.Refused(), refused) {
		t.Fatalf("got user %q, fresh %v, refused %v; want %q, %v, %v", s.UserID(), s.Fresh(), s.Refused(), id, fresh, refused)
	}
}

func TestLoginsCrossBothWays(t *testing.T) {
	python, app, b := startFlask(t), newApp(Config{}), newBrowser()
	expectUser(t, app, b, "", false, nil)

	python.Run(t, b, "session['cart'] = 3\nlogin_user(user('42'), remember=True)")
	expectUser(t, app, b, "42", true, nil)
	b.Receive(t, app.Session(b.Request()).Logout)
	python.Expect(t, b, "(None, False, {'cart': 3})", "current_user.get_id(), login_fresh(), {k: v for k, v in session.items() if k != '_fresh'}")

	logIn(t, app, b, "7", true)
	python.Expect(t, b, "('7', True, 3)", whoami+", session['cart']")
	python.Run(t, b, "logout_user()")
	expectUser(t, app, b, "", false, nil)

	for id, want := range map[string]string{"42": "42", "2**70": "1180591620717411303424", "UUID(int=255)": "00000000-0000-0000-0000-0000000000ff"} {
		python.Run(t, b, "login_user(user("+id+"))")
		expectUser(t, app, b, want, true, nil)
	}
	python.Run(t, b, "login_user(user('1'), fresh=False)")
	expectUser(t, app, b, "1", false, nil)
}

// Strong protection accepts a login only if both sides compute the same identifier.
func TestAnyClientAndIDCrossBothWays(t *testing.T) {
	python, app := startFlask(t).With("SESSION_PROTECTION", "strong"), newApp(Config{Protection: StrongProtection})
	header := rapid.Map(rapid.SliceOf(rapid.SampledFrom([]byte("a1 \t'\"\\,;\x7f\x85\xa0\xc3\xff"))), func(b []byte) string { return strings.Trim(string(b), " \t") })
	ids := rapid.OneOf(rapid.StringN(1, 20, -1), rapid.StringOfN(rapid.SampledFrom([]rune(`a7|;,"\ =é@`)), 1, 9, -1))
	rapid.Check(t, func(t *rapid.T) {
		ours, id := newBrowser(), ids.Draw(t, "id")
		ours.Address, ours.Header = rapid.SampledFrom([]string{"192.0.2.1", "2001:db8::1"}).Draw(t, "address"), http.Header{}
		for _, name := range []string{"User-Agent", "X-Forwarded-For"} {
			if rapid.Bool().Draw(t, "has "+name) {
				ours.Header.Set(name, header.Draw(t, name))
			}
		}
		theirs := ours.Copy()
		logIn(t, app, ours, id, true)
		python.Expect(t, ours, "(True, True)", "current_user.get_id() == a[0], login_fresh()", id)
		python.Run(t, theirs, "login_user(user(a[0]), remember=True)", id)
		expectUser(t, app, theirs, id, true, nil)

		delete(ours.Cookies, "session")
		delete(theirs.Cookies, "session")
		python.Expect(t, ours, "(True, False)", "current_user.get_id() == a[0], login_fresh()", id)
		expectUser(t, app, theirs, id, false, nil)
	})
}

func TestProtectionDecidesAsFlaskLoginDoes(t *testing.T) {
	peer := startFlask(t)
	for name, protection := range map[string]Protection{"basic": BasicProtection, "strong": StrongProtection, "": NoProtection} {
		python, app := peer.With("SESSION_PROTECTION", name), newApp(Config{Protection: protection})
		for _, setUp := range []string{
			"login_user(user('1'))",
			"login_user(user('1'), remember=True)",
			"session.permanent = True\nlogin_user(user('1'))",
			"login_user(user('1'), remember=True)\nsession.pop('_id')",
		} {
			for change, apply := range map[string]func(*browser){
				"nothing":    func(*browser) {},
				"address":    func(b *browser) { b.Address = "192.0.2.2" },
				"user agent": func(b *browser) { b.Header.Set("User-Agent", "curl") },
				"restart":    func(b *browser) { delete(b.Cookies, "session") },
				"anonymous":  func(b *browser) { b.Cookies["session"] = signed(app, `{"cart":1}`) },
				"empty":      func(b *browser) { b.Cookies["session"] = signed(app, `{}`) },
				"cleared":    func(b *browser) { b.Cookies["session"] = signed(app, `{"_remember":"clear"}`) },
			} {
				b := newBrowser()
				python.Run(t, b, setUp)
				apply(b)
				s := app.Session(b.Request())
				got := string(testenv.Must(json.Marshal([]any{s.UserID(), s.Fresh()})))
				if want := python.Run(t, b, "json.dumps([current_user.get_id() or '', login_fresh()], separators=',:')"); got != want {
					t.Errorf("%q protection, %q, then %s: got %s, want %s", name, setUp, change, got, want)
				}
			}
		}
	}
}

func TestSecretsAndExpiry(t *testing.T) {
	python, b := startFlask(t), newBrowser()
	python.Run(t, b, "login_user(user('1'))")
	expectUser(t, newApp(Config{SecretKey: "new"}), b, "", false, ErrInvalid)
	rotated := newApp(Config{SecretKey: "new", SecretKeyFallbacks: []string{"older", secret}})
	expectUser(t, rotated, b, "1", true, nil)
	b.Receive(t, rotated.Session(b.Request()).Save)
	python.Expect(t, b.Copy(), "(None, False)", whoami)
	python.With("SECRET_KEY", "new").Expect(t, b.Copy(), "('1', True)", whoami)
	python.With("SECRET_KEY", "new").After(31*day+600).Expect(t, b.Copy(), "(None, False)", whoami)

	python.Run(t, b, "login_user(user('1'), remember=True)")
	delete(b.Cookies, "session")
	expectUser(t, rotated, b, "", false, ErrInvalid)
	python.With("SECRET_KEY", "new").With("SECRET_KEY_FALLBACKS", []string{secret}).Expect(t, b, "(None, False)", whoami)

	for age, refused := range map[int]error{31*day - 600: nil, 31*day + 1: ErrExpired, -600: ErrExpired} {
		b := newBrowser()
		python.After(-age).Run(t, b, "login_user(user('1'))")
		expectUser(t, newApp(Config{}), b, map[error]string{nil: "1"}[refused], refused == nil, refused)
		expectUser(t, newApp(Config{SessionCookie: http.Cookie{MaxAge: day}}), b, "", false, ErrExpired)
	}
}

// Flask encodes a secret as UTF-8, and Flask-Login encodes it as Latin-1.
func TestSecretOutsideASCII(t *testing.T) {
	python, app, b := startFlask(t).With("SECRET_KEY", "clé"), newApp(Config{SecretKey: "clé"}), newBrowser()
	python.Run(t, b, "login_user(user('1'), remember=True)")
	expectUser(t, app, b, "1", true, nil)
	delete(b.Cookies, "session")
	expectUser(t, app, b, "1", false, nil)
}

func TestPythonsValuesSurviveGo(t *testing.T) {
	const values = `{'t': (1, (2.0, b'\xff\0')), 'm': Markup('<b>'), 'u': UUID(int=1), 'd': datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC), ` +
		`'di': {' t': 1}, 'big': 2**80, 'odd': [float('nan'), float('-inf'), '\ud800'], 'é"\\': '}', 'b': b'\xfb\xff'}`
	python, app, b := startFlask(t), newApp(Config{}), newBrowser()
	python.Run(t, b, "flash('Saved')\nsession.update("+values+")")

	s := app.Session(b.Request())
	for key, want := range map[string]any{
		"t": []any{1.0, []any{2.0, "/wA="}}, "m": "<b>", "u": "00000000-0000-0000-0000-000000000001", "b": []byte{0xfb, 0xff},
		"d": time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC), "di": map[string]int{" t": 1}, `é"\`: "}",
		"_flashes": [][2]string{{"message", "Saved"}}, "big": json.RawMessage("1208925819614629174706176"),
	} {
		got := reflect.New(reflect.TypeOf(want))
		if found, err := s.Get(key, got.Interface()); !found || err != nil || !reflect.DeepEqual(got.Elem().Interface(), want) {
			t.Errorf("%s: got %#v, %v, %v", key, got.Elem(), found, err)
		}
	}
	var tagged json.RawMessage
	testenv.Must(s.Get("t", &tagged))
	b.Receive(t, func(w http.ResponseWriter) error {
		return errors.Join(s.Set("copy", tagged), s.Set("pointer", &tagged), s.Login(w, "1", false))
	})
	python.Expect(t, b, "([], ['Saved'], True)",
		"[k for k, v in "+values+".items() if repr(session[k]) != repr(v)], get_flashed_messages(), session['copy'] == session['pointer'] == session['t']")
}

func TestAnyValueCrossesBothWays(t *testing.T) {
	python, app := startFlask(t), newApp(Config{})
	rapid.Check(t, func(t *rapid.T) {
		value, b := draw.Values().Draw(t, "value"), newBrowser()
		s := app.Session(b.Request())
		b.Receive(t, func(w http.ResponseWriter) error { return errors.Join(s.Set("go", value), s.Save(w)) })
		python.Expect(t, b, "True", "session['python'] = a[0]\nsession['go'] == a[0]", value)
		var got any
		if _, err := app.Session(b.Request()).Get("python", &got); err != nil || !reflect.DeepEqual(got, value) {
			t.Fatalf("got %#v, %v", got, err)
		}

		token := testenv.Must(app.Signer("salt").Sign(value))
		python.Expect(t, b, "True", "URLSafeTimedSerializer(a[0], 'salt').loads(a[1], max_age=600) == a[2]", secret, token, value)
		token, got = python.Run(t, b, "URLSafeTimedSerializer(a[0], 'salt').dumps(a[1])", secret, value), nil
		if err := app.Signer("salt").Verify(token, time.Hour, &got); err != nil || !reflect.DeepEqual(got, value) {
			t.Fatalf("got %#v, %v", got, err)
		}
	})
}

func TestTokens(t *testing.T) {
	token := startFlask(t).After(-3600).Run(t, newBrowser(), "URLSafeTimedSerializer(a[0]).dumps('ada' * 9000)", secret)
	app, rotated := newApp(Config{}), newApp(Config{SecretKey: "new", SecretKeyFallbacks: []string{secret}})
	for i, c := range []struct {
		signer *Signer
		maxAge time.Duration
		want   error
	}{
		{app.Signer("itsdangerous"), 2 * time.Hour, nil},
		{rotated.Signer("itsdangerous"), math.MaxInt64, nil},
		{app.Signer("itsdangerous"), time.Hour - time.Second, ErrExpired},
		{app.Signer("itsdangerous"), 0, ErrExpired},
		{app.Signer("other"), 2 * time.Hour, ErrInvalid},
	} {
		var got string
		if err := c.signer.Verify(token, c.maxAge, &got); !errors.Is(err, c.want) || (got == strings.Repeat("ada", 9000)) != (err == nil) {
			t.Errorf("case %d: got %d bytes, %v", i, len(got), err)
		}
	}
}

func TestCSRF(t *testing.T) {
	peer := startFlask(t)
	for python, app := range map[*pysessiontest.Peer]*App{&peer: newApp(Config{}), new(peer.With("WTF_CSRF_SECRET_KEY", "csrf")): newApp(Config{CSRFSecretKey: "csrf"})} {
		ours, theirs := newBrowser(), newBrowser()
		var ourToken string
		ours.Receive(t, func(w http.ResponseWriter) (err error) {
			s := app.Session(ours.Request())
			ourToken, err = s.CSRFToken(w)
			return errors.Join(err, s.Login(w, "1", false))
		})
		theirToken := python.Run(t, theirs, "generate_csrf()")
		for b, want := range map[*browser]int{ours: http.StatusOK, theirs: http.StatusBadRequest} {
			b.Header.Set("X-CSRFToken", ourToken)
			if status, body := python.Send(t, b, http.MethodPost, "0"); status != want {
				t.Errorf("got status %d, want %d: %s", status, want, body)
			}
		}
		for token, want := range map[string]error{
			theirToken: nil, ourToken: ErrInvalid, "": ErrInvalid, theirs.Cookies["session"]: ErrInvalid,
			python.After(-3601).Run(t, theirs.Copy(), "session['csrf_token'] = a[0]\ngenerate_csrf()", python.Run(t, theirs, "session['csrf_token']")): ErrExpired,
		} {
			if err := app.Session(theirs.Request()).CheckCSRF(token); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
		for _, token := range []string{theirToken, testenv.Must(app.csrf.Sign("")), testenv.Must(app.csrf.Sign(nil))} {
			if err := app.Session(newBrowser().Request()).CheckCSRF(token); !errors.Is(err, ErrInvalid) {
				t.Errorf("without a session, got %v", err)
			}
		}
	}
}

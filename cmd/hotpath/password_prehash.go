package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"

	"github.com/hotpath/hotpath/password"
)

// saltVariable holds a secret, which a flag would show in the process list.
const saltVariable = "SECURITY_PASSWORD_SALT"

var normalForms = map[string]func(string) string{
	"NFKD": norm.NFKD.String, "NFKC": norm.NFKC.String, "NFD": norm.NFD.String, "NFC": norm.NFC.String, "NONE": nil,
}

// prehashFlags adds the flags for Flask-Bcrypt and Flask-Security to cmd. It
// returns password.New with those flags applied.
func prehashFlags(cmd *cobra.Command) func(password.Config) (*password.Hasher, error) {
	flags := cmd.Flags()
	long := flags.Bool("flask-bcrypt-long-passwords", false, "the application sets Flask-Bcrypt's BCRYPT_HANDLE_LONG_PASSWORDS")
	security := flags.Bool("flask-security", false, "the application uses Flask-Security, whose salt is in $"+saltVariable)
	form := flags.String("flask-security-normalise", "NFKD", "its SECURITY_PASSWORD_NORMALIZE_FORM: NFKD, NFKC, NFD, NFC or none")
	single := flags.StringSlice("flask-security-single-hash", nil, "its SECURITY_PASSWORD_SINGLE_HASH: the `schemes` that skip the salt")

	return func(config password.Config) (*password.Hasher, error) {
		if config.FlaskBcryptLongPasswords = *long; !flags.Changed("method") {
			config.Method = "" // the default follows the extension
		}
		normalise, known := normalForms[strings.ToUpper(*form)]
		switch salt := os.Getenv(saltVariable); {
		case !*security && (flags.Changed("flask-security-normalise") || *single != nil):
			return nil, errors.New("the settings of Flask-Security need --flask-security")
		case !*security:
		case !known:
			return nil, fmt.Errorf("unknown normal form %q; use NFKD, NFKC, NFD, NFC or none", *form)
		case salt == "":
			return nil, errors.New("--flask-security needs the application's salt in the environment variable " + saltVariable)
		default:
			config.FlaskSecurity = &password.FlaskSecurity{Salt: salt, SingleHash: *single, Normalise: normalise}
		}
		return password.New(config)
	}
}

// Package hotpath holds no code. The library is in its subpackages:
//
//   - [github.com/hotpath/hotpath/password] verifies and writes the hashes of Python's werkzeug.
//   - [github.com/hotpath/hotpath/pbkdf2] replaces crypto/pbkdf2.
//   - [github.com/hotpath/hotpath/x/pbkdf2] replaces golang.org/x/crypto/pbkdf2.
package hotpath

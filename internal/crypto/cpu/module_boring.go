//go:build boringcrypto

package cpu

const boringCrypto = true

//go:build unix && !linux && !purego

package arena

func advise([]byte) {}

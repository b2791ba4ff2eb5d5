//go:build !(amd64 || arm64) || purego

package aescbc

import "github.com/hotpath/hotpath/internal/crypto/cpu"

// This is all that an architecture with assembly must define.

var assemblyKernels []cpu.Kernel[ID]

func genericSuits(cpu.Features) bool { return true }

const maxLanes, tableBytes = 1, 0

type schedule struct{}

const noAssembly = "aescbc: built without assembly"

// JobCost means nothing without lanes.
func (ID) JobCost() int { return 0 }

func (ID) width() int                                                         { panic(noAssembly) }
func expand(_, _ *schedule, _ []byte, _ int)                                  { panic(noAssembly) }
func encryptBlocks(_ *schedule, _ int, _ *[BlockSize]byte, _, _ *byte, _ int) { panic(noAssembly) }
func (*Stream) encryptAssembly(_, _ []byte)                                   { panic(noAssembly) }
func (*Stream) decryptAssembly(_, _ []byte)                                   { panic(noAssembly) }
func (*Lanes) interleave(_ *byte, _, _ int, _ bool)                           { panic(noAssembly) }
func prefetch(_ *Stream, _ *Key, _, _ *byte)                                  { panic(noAssembly) }

module github.com/hotpath/hotpath/benchmarks

go 1.26.0

require (
	github.com/minio/sha256-simd v1.0.1
	github.com/hotpath/hotpath v0.0.0
)

require (
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace github.com/hotpath/hotpath => ../

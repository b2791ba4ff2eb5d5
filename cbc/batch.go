package cbc

// A Job stands for the call Mode.CryptBlocks(Dst, Src).
type Job struct {
	Mode     *Encrypter
	Dst, Src []byte
}

// EncryptBatch has the effect of calling CryptBlocks on each job in order, but
// interleaves up to 16 jobs on the calling goroutine's core.
//
// Jobs may mix keys, key sizes and lengths. They may share a Src, a Mode, or any
// other memory: one that depends on an earlier job waits for it. At a job that
// CryptBlocks would refuse, EncryptBatch panics in the same way, with the jobs
// before it done and those after it untouched.
func EncryptBatch(jobs []Job) {
	for _, job := range jobs[interleave(jobs):] {
		job.Mode.CryptBlocks(job.Dst, job.Src)
	}
}

// Reset makes e the same as k.NewEncrypter(iv), without allocating. A server can
// then keep one Encrypter for each job of a batch, instead of one for each key.
func (e *Encrypter) Reset(k *Key, iv []byte) { e.stream.ResetEncrypter(k.expanded(), mustIV(iv)) }

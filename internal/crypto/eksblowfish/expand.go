package eksblowfish

// These are the specification of the assembly, and the kernel of other CPUs. Each
// rewrites all of its boxes with a chain of encryptions that starts from zero.
// They are written out, because the compiler keeps only plain variables in registers.

func expandGoX1(b *[1]boxes) {
	var l, r uint32
	for at := 0; at < len(b[0])-1; at += 2 {
		l ^= b[0][0]
		for i := 1; i < rounds; i += 4 {
			r = r ^ b[0][i] ^ b[0].mangle(l)
			l = l ^ b[0][i+1] ^ b[0].mangle(r)
			r = r ^ b[0][i+2] ^ b[0].mangle(l)
			l = l ^ b[0][i+3] ^ b[0].mangle(r)
		}
		l, r = r^b[0][subkeys-1], l
		b[0][at], b[0][at+1] = l, r
	}
}

func expandGoX2(b *[2]boxes) {
	var l0, r0, l1, r1 uint32
	for at := 0; at < len(b[0])-1; at += 2 {
		l0, l1 = l0^b[0][0], l1^b[1][0]
		for i := 1; i < rounds; i += 2 {
			r0 = r0 ^ b[0][i] ^ b[0].mangle(l0)
			r1 = r1 ^ b[1][i] ^ b[1].mangle(l1)
			l0 = l0 ^ b[0][i+1] ^ b[0].mangle(r0)
			l1 = l1 ^ b[1][i+1] ^ b[1].mangle(r1)
		}
		l0, r0 = r0^b[0][subkeys-1], l0
		l1, r1 = r1^b[1][subkeys-1], l1
		b[0][at], b[0][at+1] = l0, r0
		b[1][at], b[1][at+1] = l1, r1
	}
}

func expandGoX3(b *[3]boxes) {
	var l0, r0, l1, r1, l2, r2 uint32
	for at := 0; at < len(b[0])-1; at += 2 {
		l0, l1, l2 = l0^b[0][0], l1^b[1][0], l2^b[2][0]
		for i := 1; i < rounds; i += 2 {
			r0 = r0 ^ b[0][i] ^ b[0].mangle(l0)
			r1 = r1 ^ b[1][i] ^ b[1].mangle(l1)
			r2 = r2 ^ b[2][i] ^ b[2].mangle(l2)
			l0 = l0 ^ b[0][i+1] ^ b[0].mangle(r0)
			l1 = l1 ^ b[1][i+1] ^ b[1].mangle(r1)
			l2 = l2 ^ b[2][i+1] ^ b[2].mangle(r2)
		}
		l0, r0 = r0^b[0][subkeys-1], l0
		l1, r1 = r1^b[1][subkeys-1], l1
		l2, r2 = r2^b[2][subkeys-1], l2
		b[0][at], b[0][at+1] = l0, r0
		b[1][at], b[1][at+1] = l1, r1
		b[2][at], b[2][at+1] = l2, r2
	}
}

func expandGoX4(b *[4]boxes) {
	var l0, r0, l1, r1, l2, r2, l3, r3 uint32
	for at := 0; at < len(b[0])-1; at += 2 {
		l0, l1, l2, l3 = l0^b[0][0], l1^b[1][0], l2^b[2][0], l3^b[3][0]
		for i := 1; i < rounds; i += 2 {
			r0 = r0 ^ b[0][i] ^ b[0].mangle(l0)
			r1 = r1 ^ b[1][i] ^ b[1].mangle(l1)
			r2 = r2 ^ b[2][i] ^ b[2].mangle(l2)
			r3 = r3 ^ b[3][i] ^ b[3].mangle(l3)
			l0 = l0 ^ b[0][i+1] ^ b[0].mangle(r0)
			l1 = l1 ^ b[1][i+1] ^ b[1].mangle(r1)
			l2 = l2 ^ b[2][i+1] ^ b[2].mangle(r2)
			l3 = l3 ^ b[3][i+1] ^ b[3].mangle(r3)
		}
		l0, r0 = r0^b[0][subkeys-1], l0
		l1, r1 = r1^b[1][subkeys-1], l1
		l2, r2 = r2^b[2][subkeys-1], l2
		l3, r3 = r3^b[3][subkeys-1], l3
		b[0][at], b[0][at+1] = l0, r0
		b[1][at], b[1][at+1] = l1, r1
		b[2][at], b[2][at+1] = l2, r2
		b[3][at], b[3][at+1] = l3, r3
	}
}

#include <stdbool.h>
#include <stdint.h>

struct extensions {
	bool sha, vaes, avx512;
};

// These return 0, or -1 with errno set.
int install_handler(struct extensions missing, int trace_descriptor);
int trace_function(uintptr_t entry, const char *line);

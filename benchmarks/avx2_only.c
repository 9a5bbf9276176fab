/* Hides AVX-512 and VNNI from a program, so that every library takes the path that it takes on an older processor.

       cc -shared -fPIC -O2 -o /tmp/avx2_only.so benchmarks/avx2_only.c
       LD_PRELOAD=/tmp/avx2_only.so python benchmarks/against_peers.py DATA PEERS_PYTHON

   ONNX Runtime has no switch for this. So Linux is asked to trap each CPUID instruction, and the handler answers it.
   That needs `cpuid_fault` in /proc/cpuinfo. The processor's caches and clock stay as they are. */

#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static void answer(int number, siginfo_t *info, void *context) {
    greg_t *saved = ((ucontext_t *)context)->uc_mcontext.gregs;
    unsigned leaf = saved[REG_RAX], subleaf = saved[REG_RCX], a, b, c, d;
    if (info->si_code != SI_KERNEL || *(unsigned short *)saved[REG_RIP] != 0xa20f) { /* A real fault. */
        signal(number, SIG_DFL);
        return;
    }
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0);
    if (leaf == 7 && subleaf == 0)
        b &= ~0xdc230000, c &= ~0x00005842, d &= ~0x03c0010c; /* AVX-512 and AMX */
    if (leaf == 7 && subleaf == 1)
        a &= ~0x00000030, d = 0; /* AVX-VNNI, BF16 and AVX10 */
    saved[REG_RAX] = a, saved[REG_RBX] = b, saved[REG_RCX] = c, saved[REG_RDX] = d, saved[REG_RIP] += 2;
}

__attribute__((constructor)) static void start(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, NULL);
    if (syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0)) {
        perror("CPUID cannot be trapped here");
        exit(1);
    }
}

#include "textflag.h"

// PASS sets the bytes of out whose places, from AX+off on, pass all three probes.
#define PASS(off, out) \
	VPOR     off(SI)(AX*1), Y0, out \
	VPOR     off(DI)(AX*1), Y1, Y8  \
	VPOR     off(DX)(AX*1), Y2, Y9  \
	VPCMPEQB Y3, out, out           \
	VPCMPEQB Y4, Y8, Y8             \
	VPCMPEQB Y5, Y9, Y9             \
	VPAND    Y8, out, out           \
	VPAND    Y9, out, out

// func firstAVX2(a, b, c *byte, places int, mask, want *[3]byte) int
// It needs places >= 64.
TEXT ·firstAVX2(SB), NOSPLIT, $0-56
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DI
	MOVQ c+16(FP), DX
	MOVQ places+24(FP), CX
	MOVQ mask+32(FP), R8
	MOVQ want+40(FP), R9

	VPBROADCASTB 0(R8), Y0
	VPBROADCASTB 1(R8), Y1
	VPBROADCASTB 2(R8), Y2
	VPBROADCASTB 0(R9), Y3
	VPBROADCASTB 1(R9), Y4
	VPBROADCASTB 2(R9), Y5

	XORQ AX, AX
	LEAQ -64(CX), BX // where the last stride starts

	PCALIGN $32

loop:
	PASS(0, Y6)
	PASS(32, Y7)
	VPOR      Y6, Y7, Y8
	VPMOVMSKB Y8, R8
	TESTL     R8, R8
	JNZ       found
	ADDQ      $64, AX
	CMPQ      AX, BX
	JLE       loop

	// Fewer than 64 places are left: step back, over places known to fail.
	CMPQ AX, CX
	JEQ  done
	MOVQ BX, AX
	JMP  loop

found:
	VPMOVMSKB Y6, R8
	VPMOVMSKB Y7, R9
	SHLQ      $32, R9
	ORQ       R9, R8
	BSFQ      R8, R8
	ADDQ      R8, AX

done:
	VZEROUPPER
	MOVQ AX, ret+48(FP)
	RET

// WORDS sets each byte of out to the bits of the words that could be at its place, from AX+off on.
// A shuffle looks up the low half of a byte, and gives 0 for a byte past ASCII.
#define WORDS(off, out) \
	VPSHUFB (off+0)(SI)(AX*1), Y0, out \
	VPSHUFB (off+1)(SI)(AX*1), Y1, Y8  \
	VPSHUFB (off+2)(SI)(AX*1), Y2, Y9  \
	VPSHUFB (off+3)(SI)(AX*1), Y3, Y10 \
	VPAND   Y8, out, out               \
	VPAND   Y9, Y10, Y10               \
	VPAND   Y10, out, out

// func firstNibblesAVX2(text *byte, places int, tables *nibbleTables) int
// It needs places >= 64.
TEXT ·firstNibblesAVX2(SB), NOSPLIT, $0-32
	MOVQ text+0(FP), SI
	MOVQ places+8(FP), CX
	MOVQ tables+16(FP), R8

	VBROADCASTI128 0(R8), Y0
	VBROADCASTI128 16(R8), Y1
	VBROADCASTI128 32(R8), Y2
	VBROADCASTI128 48(R8), Y3

	XORQ AX, AX
	LEAQ -64(CX), BX

	PCALIGN $32

loop:
	WORDS(0, Y6)
	WORDS(32, Y7)
	VPOR   Y6, Y7, Y8
	VPTEST Y8, Y8
	JNZ    found
	ADDQ   $64, AX
	CMPQ   AX, BX
	JLE    loop

	CMPQ AX, CX
	JEQ  done
	MOVQ BX, AX
	JMP  loop

found:
	VPXOR     Y8, Y8, Y8
	VPCMPEQB  Y8, Y6, Y6
	VPCMPEQB  Y8, Y7, Y7
	VPMOVMSKB Y6, R8
	VPMOVMSKB Y7, R9
	SHLQ      $32, R9
	ORQ       R9, R8
	NOTQ      R8
	BSFQ      R8, R8
	ADDQ      R8, AX

done:
	VZEROUPPER
	MOVQ AX, ret+24(FP)
	RET

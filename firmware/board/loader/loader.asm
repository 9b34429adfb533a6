; A node's first page of flash, which only a debugger ever writes. It picks one of the two slots, and passes
; the reset and every interrupt on to the program there. It writes no flash. loader.h has the map.
        .module loader
        .globl  _loader_request, _loader_on_trial

SLOT_HIGH = 0x85                ; DPH1, which SDCC never uses: the high byte of the running slot's address
WDCTL     = 0xC9
WATCHDOG_1_S = 0x08

FIRST_MARK  = 0x0800
FIRST_SLOT  = 0x1000
SECOND_MARK = 0x8800
SECOND_SLOT = 0x9000

_loader_request  = 0x1EE0       ; in XDATA: a mark, then the high byte of the slot to try
_loader_on_trial = 0x1EE5

        .area   LOADER (ABS,CODE)

        .org    0
        ljmp    start
        .rept   18
        lcall   forward
        .ds     5
        .endm

; The call has left its vector's address plus 3 on the stack. A program starts 3 bytes into its slot, so
; with the slot's high byte that is the program's own vector. No register or flag changes.
forward:
        dec     sp
        push    SLOT_HIGH
        ret

start:
        mov     WDCTL,#WATCHDOG_1_S     ; so that a program which hangs at once is given up too
        mov     SLOT_HIGH,#>FIRST_SLOT
        mov     dptr,#FIRST_MARK
        lcall   read_flash_mark
        jz      1$
        mov     dptr,#SECOND_MARK
        lcall   read_flash_mark
        jnz     1$
        mov     SLOT_HIGH,#>SECOND_SLOT

1$:     mov     dptr,#_loader_request   ; it holds for one start only, so it is wiped as it is read
        mov     r0,#4
2$:     movx    a,@dptr
        mov     @r0,a
        clr     a
        movx    @dptr,a
        inc     dptr
        inc     r0
        cjne    r0,#8,2$
        lcall   check_mark
        mov     b,#0
        jnz     3$
        movx    a,@dptr
        mov     SLOT_HIGH,a
        inc     b
3$:     mov     dptr,#_loader_on_trial
        mov     a,b
        movx    @dptr,a

        mov     dpl,#3
        mov     dph,SLOT_HIGH
        clr     a
        jmp     @a+dptr

read_flash_mark:
        mov     r0,#4
1$:     clr     a
        movc    a,@a+dptr
        mov     @r0,a
        inc     dptr
        inc     r0
        cjne    r0,#8,1$

check_mark:                             ; A is 0 if R4 to R7 hold the mark
        mov     a,#1
        cjne    r4,#0x4B,1$
        cjne    r5,#0x45,1$
        cjne    r6,#0x50,1$
        cjne    r7,#0x54,1$
        clr     a
1$:     ret

        .org    FIRST_MARK              ; the program that comes with the loader is kept
        .db     0x4B, 0x45, 0x50, 0x54

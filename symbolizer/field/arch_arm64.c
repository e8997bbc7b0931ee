/* From the encoding, since Capstone 4 knows neither the atomics nor the size of an access. */
#include <elf.h>

#include "field/arch.h"
#include "support/vec.h"

enum {
    FRAME_POINTER = 29,
    SP = 31,
    WORD = 8
};

const struct sprof_abi sprof_host_abi = {
    .stack_pointer = SP,
    .frame_pointer = FRAME_POINTER,
    .result_address = 8,
    .lost_in_calls = 0x4007ffff,
    .relocations = {R_AARCH64_RELATIVE, R_AARCH64_GLOB_DAT, R_AARCH64_TLS_TPREL,
                    R_AARCH64_TLS_DTPMOD, R_AARCH64_TLSDESC},
};

struct decoding {
    uint32_t word;
    uint64_t address;
    struct sprof_data_effect effect;
};

static uint32_t bits(const struct decoding *in, unsigned first, unsigned count)
{
    return in->word >> first & ((UINT32_C(1) << count) - 1);
}

static uint64_t signed_bits(const struct decoding *in, unsigned first, unsigned count)
{
    uint64_t sign = UINT64_C(1) << (count - 1);
    return (bits(in, first, count) ^ sign) - sign;
}

static uint8_t register_or_sp(const struct decoding *in, unsigned first)
{
    return (uint8_t)bits(in, first, 5);
}

static uint8_t register_or_zero(const struct decoding *in, unsigned first)
{
    return bits(in, first, 5) == SP ? SPROF_NO_OPERAND : register_or_sp(in, first);
}

static unsigned width_of(const struct decoding *in)
{
    return bits(in, 31, 1) ? 64 : 32;
}

static void compute(struct decoding *in, enum sprof_data_operation operation, uint8_t target,
                    struct sprof_sum sum)
{
    in->effect.operation = operation;
    in->effect.data[0] = target;
    in->effect.written = sprof_register_bit(target);
    in->effect.sum = sum;
    in->effect.is_narrow = width_of(in) < 64;
}

static void lose_target(struct decoding *in)
{
    in->effect.written |= sprof_register_bit(register_or_zero(in, 0));
}

static void nothing(struct decoding *in)
{
    (void)in;
}

static void relative_address(struct decoding *in)
{
    uint64_t distance = signed_bits(in, 5, 19) << 2 | bits(in, 29, 2);
    uint64_t address = bits(in, 31, 1) ? (in->address & ~UINT64_C(0xfff)) + (distance << 12)
                                       : in->address + distance;
    compute(in, SPROF_OPERATION_SUM, register_or_zero(in, 0),
            sprof_sum_of(SPROF_IMAGE_OPERAND, address));
    in->effect.is_narrow = false;
}

static uint8_t target_unless_compared(const struct decoding *in)
{
    return bits(in, 29, 1) ? register_or_zero(in, 0) : register_or_sp(in, 0);
}

static void add_immediate(struct decoding *in)
{
    uint64_t amount = (uint64_t)bits(in, 10, 12) << (12 * bits(in, 22, 1));
    compute(in, SPROF_OPERATION_SUM, target_unless_compared(in),
            sprof_sum_of(register_or_sp(in, 5), bits(in, 30, 1) ? -amount : amount));
}

static void add_extended(struct decoding *in)
{
    int64_t scale = INT64_C(1) << bits(in, 10, 3);
    uint8_t index = bits(in, 13, 2) >= 2 ? register_or_zero(in, 16) : SPROF_OTHER_OPERAND;
    compute(in, SPROF_OPERATION_SUM, target_unless_compared(in),
            (struct sprof_sum){0, bits(in, 30, 1) ? -scale : scale, register_or_sp(in, 5), index});
}

static void add_shifted(struct decoding *in)
{
    bool is_left = bits(in, 22, 2) == 0 && bits(in, 10, 6) < 32;
    int64_t scale = is_left ? INT64_C(1) << bits(in, 10, 6) : 1;
    compute(in, SPROF_OPERATION_SUM, register_or_zero(in, 0),
            (struct sprof_sum){0, bits(in, 30, 1) ? -scale : scale, register_or_zero(in, 5),
                               is_left ? register_or_zero(in, 16) : SPROF_OTHER_OPERAND});
}

static void and_immediate(struct decoding *in)
{
    unsigned width = width_of(in);
    unsigned rotation = bits(in, 16, 6);
    bool is_one_run = width == 64 ? bits(in, 22, 1) : !bits(in, 15, 1);
    unsigned zeros = is_one_run && rotation > bits(in, 10, 6) ? (width - rotation) % 32 : 0;
    compute(in, SPROF_OPERATION_ALIGN, register_or_sp(in, 0),
            (struct sprof_sum){0, INT64_C(1) << zeros, register_or_zero(in, 5), SPROF_NO_OPERAND});
}

static void move_wide(struct decoding *in)
{
    uint64_t value = (uint64_t)bits(in, 5, 16) << (16 * bits(in, 21, 2));
    uint8_t target = register_or_zero(in, 0);
    compute(in, SPROF_OPERATION_SUM, target,
            sprof_sum_of(SPROF_NO_OPERAND, bits(in, 30, 1) ? value : ~value));
}

static void move_register(struct decoding *in)
{
    compute(in, SPROF_OPERATION_SUM, register_or_zero(in, 0),
            (struct sprof_sum){0, 1, SPROF_NO_OPERAND, register_or_zero(in, 16)});
}

/* lsl, sbfiz, ubfiz and sxtw. */
static void move_bits(struct decoding *in)
{
    unsigned rotation = bits(in, 16, 6);
    unsigned top = bits(in, 10, 6);
    unsigned shift = rotation == 0 ? 0 : width_of(in) - rotation;
    if ((rotation > 0 && top >= rotation) || shift >= 32) {
        lose_target(in);
        return;
    }
    uint8_t source = top + shift >= 31 ? register_or_zero(in, 5) : SPROF_OTHER_OPERAND;
    compute(in, SPROF_OPERATION_SUM, register_or_zero(in, 0),
            (struct sprof_sum){0, INT64_C(1) << shift, SPROF_NO_OPERAND, source});
}

static void select_register(struct decoding *in)
{
    compute(in, SPROF_OPERATION_SELECT, register_or_zero(in, 0),
            (struct sprof_sum){0, 1, register_or_zero(in, 5), register_or_zero(in, 16)});
}

static void multiply_add(struct decoding *in)
{
    compute(in, SPROF_OPERATION_PRODUCT, register_or_zero(in, 0),
            (struct sprof_sum){0, bits(in, 15, 1) ? -1 : 1, register_or_zero(in, 10),
                               register_or_zero(in, 5)});
    in->effect.factor = register_or_zero(in, 16);
}

static void read_thread_pointer(struct decoding *in)
{
    compute(in, SPROF_OPERATION_SUM, register_or_zero(in, 0),
            sprof_sum_of(SPROF_THREAD_OPERAND, 0));
}

static void call_kernel(struct decoding *in)
{
    in->effect.written = sprof_register_bit(0);
}

static bool is_vector(const struct decoding *in)
{
    return bits(in, 26, 1);
}

/* Of `count` registers of `size` bytes each. */
static void transfer(struct decoding *in, bool is_load, unsigned size, unsigned count,
                     uint64_t displacement)
{
    struct sprof_data_effect *effect = &in->effect;
    effect->sum = sprof_sum_of(register_or_sp(in, 5), displacement);
    effect->size = (uint16_t)(size * count);
    effect->operation = is_load ? SPROF_OPERATION_LOAD : SPROF_OPERATION_STORE;
    for (unsigned i = 0; i < count && !is_vector(in); i++) {
        uint8_t data = register_or_zero(in, 10 * i);
        effect->written |= is_load ? sprof_register_bit(data) : 0;
        effect->data[i] = size == WORD ? data : SPROF_NO_OPERAND;
    }
}

static void write_back(struct decoding *in, uint64_t step, bool is_before)
{
    in->effect.stepped = register_or_sp(in, 5);
    in->effect.step = (int32_t)step;
    in->effect.sum.displacement = is_before ? step : 0;
}

static unsigned single_size(const struct decoding *in)
{
    return is_vector(in) && bits(in, 23, 1) ? 16 : 1U << bits(in, 30, 2);
}

static void transfer_single(struct decoding *in, uint64_t displacement)
{
    bool is_load = is_vector(in) ? bits(in, 22, 1) : bits(in, 22, 2) != 0;
    if (is_vector(in) || bits(in, 30, 2) != 3 || bits(in, 22, 2) != 2) {
        transfer(in, is_load, single_size(in), 1, displacement);
        return;
    }
    in->effect.sum = sprof_sum_of(register_or_sp(in, 5), displacement); /* prfm */
    in->effect.size = 1;
}

static void scaled_offset(struct decoding *in)
{
    transfer_single(in, (uint64_t)bits(in, 10, 12) * single_size(in));
}

static void unscaled_offset(struct decoding *in)
{
    transfer_single(in, signed_bits(in, 12, 9));
    if (bits(in, 10, 1))
        write_back(in, signed_bits(in, 12, 9), bits(in, 11, 1));
}

static void register_offset(struct decoding *in)
{
    transfer_single(in, 0);
    in->effect.sum.index = register_or_zero(in, 16);
    in->effect.sum.scale = bits(in, 12, 1) ? single_size(in) : 1;
}

static void pair(struct decoding *in)
{
    unsigned size = 4U << (is_vector(in) ? bits(in, 30, 2) : bits(in, 31, 1));
    uint64_t displacement = signed_bits(in, 15, 7) * size;
    transfer(in, bits(in, 22, 1), size, 2, displacement);
    if (bits(in, 23, 1))
        write_back(in, displacement, bits(in, 24, 1));
}

static void literal(struct decoding *in)
{
    transfer(in, true, 4U << bits(in, 30, 2), 1, 0);
    in->effect.sum = sprof_sum_of(SPROF_IMAGE_OPERAND, in->address + (signed_bits(in, 5, 19) << 2));
}

/* ldar, stlr, the exclusives and cas. */
static void ordered(struct decoding *in)
{
    bool is_compound = bits(in, 21, 1);
    bool is_pair = is_compound && !bits(in, 23, 1);
    transfer(in, bits(in, 22, 1) && !is_compound, is_pair ? 4U << bits(in, 30, 1) : single_size(in),
             is_pair ? 2 : 1, 0);
    uint32_t status = sprof_register_bit(register_or_zero(in, 16));
    in->effect.written |= status;
    if (is_compound)
        in->effect.data[0] = in->effect.data[1] = SPROF_NO_OPERAND;
    if (is_pair)
        in->effect.written |= (status << 1 & ~sprof_register_bit(SP)) |
                              sprof_register_bit(register_or_zero(in, 0)) |
                              sprof_register_bit(register_or_zero(in, 10));
}

static void atomic(struct decoding *in)
{
    transfer(in, true, 1U << bits(in, 30, 2), 1, 0);
}

/* ld1 to ld4, and their stores. */
static void vector_structures(struct decoding *in)
{
    static const uint8_t whole_registers[16] = {4, 1, 4, 1, 3, 1, 3, 1, 2, 1, 2, 1, 1, 1, 1, 1};
    unsigned size = whole_registers[bits(in, 12, 4)] * (8U << bits(in, 30, 1));
    if (bits(in, 24, 1)) {
        unsigned lane = bits(in, 14, 2);
        lane = lane == 3 ? bits(in, 10, 2) : lane + (lane == 2 && bits(in, 10, 1));
        size = ((bits(in, 13, 1) << 1 | bits(in, 21, 1)) + 1) << lane;
    }
    transfer(in, bits(in, 22, 1), size, 1, 0);
    if (bits(in, 23, 1) && bits(in, 16, 5) == SP)
        write_back(in, size, false);
    else if (bits(in, 23, 1))
        in->effect.written |= sprof_register_bit(register_or_sp(in, 5));
}

static void other_access(struct decoding *in)
{
    transfer(in, true, 1, 1, 0);
    in->effect.is_unbounded = true;
}

/* The first that matches holds. */
static const struct {
    uint32_t mask;
    uint32_t value;
    void (*decode)(struct decoding *in);
} encodings[] = {
    {0x3b000000, 0x39000000, scaled_offset},
    {0x3b200000, 0x38000000, unscaled_offset},
    {0x3f200c00, 0x19000000, unscaled_offset}, /* ldapur, stlur */
    {0x3b200c00, 0x38200800, register_offset},
    {0x3f200c00, 0x38200000, atomic},
    {0x3a000000, 0x28000000, pair},
    {0x3b000000, 0x18000000, literal},
    {0x3f000000, 0x08000000, ordered},
    {0xbe000000, 0x0c000000, vector_structures},
    {0x0a000000, 0x08000000, other_access},
    {0x9e000000, 0x84000000, other_access}, /* SVE */
    {0xffffffe0, 0xd50b7420, other_access}, /* dc zva */
    {0x1f000000, 0x10000000, relative_address},
    {0x1f800000, 0x11000000, add_immediate},
    {0x7f800000, 0x12000000, and_immediate},
    {0x3f800000, 0x12800000, move_wide},
    {0x3f800000, 0x13000000, move_bits},
    {0x7fe0ffe0, 0x2a0003e0, move_register},
    {0x1f200000, 0x0b000000, add_shifted},
    {0x1f200000, 0x0b200000, add_extended},
    {0x7fe00c00, 0x1a800000, select_register},
    {0x7fe00000, 0x1b000000, multiply_add},
    {0xff600000, 0x9b200000, multiply_add},
    {0xffffffe0, 0xd53bd040, read_thread_pointer},
    {0xffe00000, 0xd4000000, call_kernel},
    {0x1fe00000, 0x1a400000, nothing},     /* ccmp */
    {0x1c000000, 0x10000000, lose_target}, /* other arithmetic */
    {0x0e000000, 0x0a000000, lose_target},
    {0xfff00000, 0xd5300000, lose_target}, /* mrs */
    {0x5f060000, 0x1e020000, nothing},     /* scvtf, ucvtf */
    {0x5f27fc00, 0x1e270000, nothing},     /* fmov from a general register */
    {0x5f20fc00, 0x1e200000, lose_target}, /* other conversions */
    {0x5f200000, 0x1e000000, lose_target},
    {0xbfe0ec00, 0x0e002c00, lose_target}, /* umov, smov */
    {0x1e000000, 0x04000000, lose_target}, /* SVE */
    {0, 0, nothing},
};

struct sprof_data_effect sprof_effect_of(struct sprof_cursor code, uint64_t address)
{
    struct decoding in = {sprof_cursor_u32(&code), address, sprof_no_effect()};
    size_t found = 0;
    while ((in.word & encodings[found].mask) != encodings[found].value)
        found++;
    encodings[found].decode(&in);
    return in.effect;
}

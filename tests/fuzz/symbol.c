/* A symbol's name, through every demangler and then shortened. */
#include "fuzz/target.h"
#include "resolve/names.h"
#include "support/vec.h"

static bool run(const uint8_t *data, size_t size)
{
    char *symbol = text_copy(data, size);
    struct sprof_name name;
    struct sprof_name shortened;
    bool was_mangled = sprof_name_from_symbol(&name, symbol);
    sprof_name_shorten(&shortened, name.text, size % 3);
    promise(name.length == strlen(name.text) && name.length <= SPROF_MAX_NAME);
    promise(shortened.length == strlen(shortened.text) && shortened.length <= SPROF_MAX_NAME);
    free(symbol);
    return was_mangled;
}

static void make_seeds(void)
{
    static const char *const symbols[] = {
        "_ZNSt6vectorIiSaIiEE9push_backERKi.isra.0.cold",
        "_ZZN1aIJicEE1bEvENKUlT_E_clIiEEDaS1_@@V1",
        "_ZN1altIiEEbRKNS_1bIT_EES5_",
        "_ZN4core3ptr13drop_in_place17h0123456789abcdefE.llvm.123",
        "_RINvNtCs1234_4core3mem4swapRShEB4_",
        "_RNvMINvC1a1bFG0_EuDG_NtC1a1tEL_Eu1c",
        "P$H$_$OUTER$TLIST_$$_MIDDLE$$LONGINT",
        "P$SHAPES$_$TCIRCLE_$__$$_AREA$LONGINT$$DOUBLE",
        "SYSTEM_$$_MOVE$formal$formal$INT64"};
    for (size_t i = 0; i < SPROF_COUNT_OF(symbols); i++)
        add_seed(symbols[i], strlen(symbols[i]));
}

const struct fuzz_target fuzz_symbol = {"symbol", make_seeds, run, 10000};

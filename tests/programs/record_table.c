// Prints records.def as the table in docs/trace-format.md.
#include <stdio.h>

#include "common/records.h"

static void print_field(const char *key, const char *type, const char *meaning)
{
    printf("| | `%s` | %s | %s |\n", key, type, meaning);
}

static void print_choice(const char *key, const char *const *labels, const char *meaning)
{
    printf("| | `%s` | choice | %s:", key, meaning);
    for (const char *const *label = labels; *label; label++)
        printf("%s `%s`", label == labels ? "" : ",", *label);
    puts(" |");
}

int main(void)
{
    puts("| Kind | Key | Type | Meaning |\n|---|---|---|---|");
#define NUMBER(key, meaning) print_field(#key, "number", meaning);
#define OPTIONAL(key, meaning) print_field(#key, "optional", meaning);
#define ADDRESS(key, meaning) print_field(#key, "address", meaning);
#define FLAG(key, meaning) print_field(#key, "flag", meaning);
#define TEXT(key, meaning) print_field(#key, "text", meaning);
#define TEXTS(key, meaning) print_field(#key, "texts", meaning);
#define TRIPLE(key, meaning) print_field(#key, "triple", meaning);
#define CHOICE(key, type, meaning) print_choice(#key, type##_labels, meaning);
#define WHY(key, meaning) print_field(#key, "reason", meaning);
#define RECORD(kind, meaning, fields)                  \
    printf("| **`%s`** | | | %s |\n", #kind, meaning); \
    fields
#include "common/records.def"
    return 0;
}

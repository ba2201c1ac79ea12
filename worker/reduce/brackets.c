#include "worker/reduce/brackets.h"

enum { MAX_TEMPLATE_TOKENS = 400 };

/* An #if around the current token. */
typedef struct {
    unsigned depth; /* how many brackets were open at its start */
    unsigned floor; /* how many of those that are open now this branch can't close */
    bool is_sealed; /* this branch is paired by itself */
} Conditional;

static char opener_of(const Token *token) {
    static const char *const PAIRS[][2] = {{")", "("}, {"]", "["}, {"}", "{"}, {">>>", "<"}};
    for (size_t i = 0; token->kind == TOKEN_MARK && i < G_N_ELEMENTS(PAIRS); i++)
        if (g_str_equal(token->text, PAIRS[i][0]))
            return *PAIRS[i][1];
    return 0;
}

/* Only a "}" passes brackets that were left open, so that one stray bracket spoils no more than its block. */
static void close_bracket(const Token *tokens, int at, GArray *open, unsigned floor, int *partner) {
    char wanted = opener_of(&tokens[at]);
    for (unsigned depth = open->len; depth-- > floor;) {
        int candidate = g_array_index(open, int, depth);
        if (*tokens[candidate].text == wanted) {
            partner[candidate] = at;
            partner[at] = candidate;
            g_array_set_size(open, depth);
            return;
        }
        if (wanted != '{')
            return;
    }
}

static Conditional *innermost(const GArray *conditionals) {
    return &g_array_index(conditionals, Conditional, conditionals->len - 1);
}

/* Only one branch is compiled. So once a branch has opened or closed a bracket for the code around it, as with
 * `if (a) {` against `if (b) {`, the later ones are sealed off, and their like brackets get no partner. */
static void follow_directive(const Token *token, GArray *conditionals, GArray *open) {
    Conditional *current = innermost(conditionals);
    int step = conditional_step(token);
    if (step > 0) {
        g_array_append_vals(conditionals, &(Conditional){open->len, current->floor}, 1);
    } else if (conditionals->len > 1 && (step < 0 || is_directive(token, "elif else"))) {
        if (current->is_sealed)
            g_array_set_size(open, current->floor);
        else if (open->len != current->depth)
            *current = (Conditional){.floor = open->len, .is_sealed = true};
        g_array_set_size(conditionals, conditionals->len + step);
    }
}

/* Inner templates are paired already. */
static int template_end(const Token *tokens, int count, const int *partner, int open) {
    for (int at = open + 1; at < MIN(count, open + MAX_TEMPLATE_TOKENS); at = MAX(partner[at], at) + 1) {
        const Token *token = &tokens[at];
        bool is_and = g_str_equal(token->text, "&&") && at + 1 < count && !is_one_of(tokens[at + 1].text, "> , ...");
        bool is_less_than = g_str_equal(token->text, "<") && partner[at] < 0;
        if (token->kind > TOKEN_MARK || is_and || is_less_than || is_one_of(token->text, "; { } ) ] || ? >>> <<"))
            return -1;
        if (g_str_equal(token->text, ">"))
            return at;
    }
    return -1;
}

int *brackets_pair(const GArray *program) {
    const Token *tokens = (const Token *)program->data;
    int count = (int)program->len, *partner = g_new(int, count + 1);
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(int));
    /* The first stands for the file itself. */
    g_autoptr(GArray) conditionals = g_array_set_size(g_array_new(false, true, sizeof(Conditional)), 1);
    for (int at = 0; at <= count; at++)
        partner[at] = -1;
    for (int at = 0; at < count; at++) {
        if (tokens[at].kind == TOKEN_FILE) {
            g_array_set_size(open, 0);
            g_array_set_size(conditionals, 1);
        } else if (tokens[at].kind == TOKEN_DIRECTIVE) {
            follow_directive(&tokens[at], conditionals, open);
        } else if (tokens[at].kind == TOKEN_MARK && is_one_of(tokens[at].text, "( [ { <<<")) {
            g_array_append_val(open, at);
        } else if (opener_of(&tokens[at])) {
            close_bracket(tokens, at, open, innermost(conditionals)->floor, partner);
        }
    }
    for (int at = count - 1; at > 0; at--) {
        bool may_open = g_str_equal(tokens[at].text, "<") && tokens[at - 1].kind == TOKEN_WORD &&
                        (!tokens[at].spaced || g_str_equal(tokens[at - 1].text, "template"));
        int end = may_open ? template_end(tokens, count, partner, at) : -1;
        if (end >= 0) {
            partner[at] = end;
            partner[end] = at;
        }
    }
    return partner;
}

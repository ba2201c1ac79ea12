#include "worker/reduce/effects.h"

static UseEffect effect_of_method(const Symbols *symbols, int name) {
    const Outline *outline = symbols->outline;
    const Node *method = declaration_of(symbols, name);
    if (method && method->parameters != NONE)
        return token_is(outline, token_skip(outline, method->parameters), "const") ? EFFECT_READS : EFFECT_CHANGES;
    if (token_is(outline, name, "size end empty c_str count find front back at"))
        return EFFECT_READS;
    return token_is(outline, name, "data begin get") ? EFFECT_MAY_CHANGE : EFFECT_CHANGES;
}

/* The program's own functions say by their parameters what they may do to an argument. */
static UseEffect effect_of_argument(const Symbols *symbols, int at) {
    const Outline *outline = symbols->outline;
    int place = 0;
    for (at--; at > 0 && !token_is(outline, at, "( ; { }");
         at = (outline->partner[at] == NONE ? at : MIN(outline->partner[at], at)) - 1)
        place += token_is(outline, at, ",");
    while (token_is(outline, at - 1, "> >>>") && outline->partner[at - 1] != NONE)
        at = outline->partner[at - 1];
    const Node *function = at > 0 ? declaration_of(symbols, at - 1) : NULL;
    if (!function || function->parameters == NONE || function + 1 + place >= outline->nodes + function->after)
        return EFFECT_MAY_CHANGE;
    const Node *parameter = function + 1 + place;
    if (token_is(outline, parameter->first, "const"))
        return EFFECT_READS;
    int mark = token_find(outline, parameter->first, parameter->end, "* &");
    return mark == parameter->end ? EFFECT_READS : token_is(outline, mark, "&") ? EFFECT_CHANGES : EFFECT_MAY_CHANGE;
}

UseEffect use_effect(const Symbols *symbols, int token) {
    const Outline *outline = symbols->outline;
    int start = token, next = token + 1;
    while (token_is(outline, start - 1, ". ->") && token_is_word(outline, start - 2))
        start -= 2;
    bool is_element = token_is(outline, start - 1, "*");
    while (token_is(outline, next, ". -> [")) {
        is_element |= token_is(outline, next, "[");
        next = token_is(outline, next, "[") ? token_skip(outline, next) : next + 2;
    }
    if (next > token + 1 && token_is(outline, next, "("))
        return effect_of_method(symbols, next - 1);
    if (token_is(outline, next, ASSIGNMENTS " ++ --") || token_is(outline, start - 1, "++ --") ||
        (token_is(outline, start - 1, "&") && token_is(outline, start - 2, "( , ) =")))
        return is_element ? EFFECT_MAY_CHANGE : EFFECT_CHANGES;
    return token_is(outline, start - 1, "( ,") && token_is(outline, next, ") ,") ? effect_of_argument(symbols, start)
                                                                                 : EFFECT_READS;
}

#include "app/settings.h"

#include "base/ip_address.h"
#include "base/text.h"

#include <stddef.h>

#define GROUP "server"
#define TEXT(field) offsetof(Settings, field), G_OPTION_ARG_FILENAME
#define NUMBER(field) offsetof(Settings, field), G_OPTION_ARG_INT
#define SWITCH(field) offsetof(Settings, field), G_OPTION_ARG_NONE

typedef struct {
    const char *name;
    size_t offset;
    GOptionArg type;
    const char *placeholder, *fallback, *help;
    int minimum;
} Setting;

static const Setting SETTINGS[] = {
    {"data", TEXT(data), "DIR", "warpwatch-data", "The data folder"},
    {"listen", TEXT(listen), "HOST:PORT", "127.0.0.1:8470", "Where to listen; port 0 takes a free one"},
    {"public-url", TEXT(public_url), "URL", NULL, "How people reach the server, with any sub-path"},
    {"tls-cert", TEXT(tls_cert), "FILE", NULL, "Serve HTTPS with this PEM certificate chain"},
    {"tls-key", TEXT(tls_key), "FILE", NULL, "The certificate's PEM key"},
    {"trusted-proxy", TEXT(trusted_proxy), "ADDRESS", NULL, "Believe X-Forwarded-For from this IP address"},
    {"proxy-user-header", TEXT(proxy_user_header), "NAME", NULL, "Sign people in by this header of the trusted proxy"},
    {"log-requests", SWITCH(log_requests), NULL, NULL, "Log every request, not only those that the server failed"},
    {"max-log-mib", NUMBER(max_log_mib), "N", "4096", "The largest log, uncompressed", 1},
    {"max-uploads", NUMBER(max_uploads), "N", "64", "Uploads at once", 1},
    {"max-connections", NUMBER(max_connections), "N", "256", "Connections at once", 1},
    {"idle-seconds", NUMBER(idle_seconds), "N", "60", "How long a client may stall", 1},
    {"keep-logs-days", NUMBER(keep_logs_days), "N", "0", "Delete raw logs after this long; 0 keeps them", 0},
    {"session-days", NUMBER(session_days), "N", "30", "How long a sign-in lasts", 1},
    {"lease-seconds", NUMBER(lease_seconds), "N", "60", "How long a worker may be silent before its jobs move on", 1},
    {"notify-quiet-seconds", NUMBER(notify_quiet_seconds), "N", "300", "The pause in uploads that sends the news", 0},
    {"static-dir", TEXT(static_dir), "DIR", NULL, "Serve the dashboard from this folder, while developing it"},
};
enum { SETTING_COUNT = G_N_ELEMENTS(SETTINGS) };

static bool assign(Settings *settings, const Setting *setting, const char *text, GError **error) {
    void *field = G_STRUCT_MEMBER_P(settings, setting->offset);
    gint64 number;
    switch (setting->type) {
    case G_OPTION_ARG_INT:
        if (!g_ascii_string_to_signed(text, 10, setting->minimum, G_MAXINT32, &number, NULL))
            return fail(error, ERROR_INVALID, "%s must be a whole number of at least %d, not '%s'", setting->name,
                        setting->minimum, text);
        *(int *)field = (int)number;
        return true;
    case G_OPTION_ARG_NONE:
        *(gboolean *)field = g_str_equal(text, "true");
        return *(gboolean *)field || g_str_equal(text, "false") ||
               fail(error, ERROR_INVALID, "%s must be true or false, not '%s'", setting->name, text);
    default:
        g_free(*(char **)field);
        *(char **)field = *text ? g_strdup(text) : g_strdup(setting->fallback);
        return true;
    }
}

void settings_set_defaults(Settings *settings) {
    *settings = (Settings){0};
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++)
        if (setting->fallback)
            assign(settings, setting, setting->fallback, NULL);
}

static const Setting *find_setting(const char *name) {
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++)
        if (g_str_equal(setting->name, name))
            return setting;
    return NULL;
}

static bool read_file(Settings *settings, const char *path, GError **error) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, error))
        return false;
    g_auto(GStrv) keys = g_key_file_get_keys(file, GROUP, NULL, error);
    for (char **key = keys; key && *key; key++) {
        const Setting *setting = find_setting(*key);
        if (!setting)
            return fail(error, ERROR_INVALID, "there is no setting '%s'; `warpwatch serve --help` lists them", *key);
        g_autofree char *text = g_key_file_get_value(file, GROUP, *key, NULL);
        if (!assign(settings, setting, g_strstrip(text), error))
            return false;
    }
    return keys != NULL;
}

static bool check_together(Settings *settings, GError **error) {
    if (!settings->tls_cert != !settings->tls_key)
        return fail(error, ERROR_INVALID, "tls-cert and tls-key must be given together");
    g_autofree char *proxy = g_steal_pointer(&settings->trusted_proxy);
    if (proxy && !(settings->trusted_proxy = ip_address_normalize(proxy)))
        return fail(error, ERROR_INVALID, "trusted-proxy must be an IP address, not '%s'", proxy);
    if (settings->proxy_user_header && !settings->trusted_proxy)
        return fail(error, ERROR_INVALID, "proxy-user-header needs trusted-proxy, or anybody could send that header");
    char *url = settings->public_url;
    if (url && !text_is_web_url(url))
        return fail(error, ERROR_INVALID, "public-url must be an http:// or https:// address, not '%s'", url);
    while (url && g_str_has_suffix(url, "/"))
        url[strlen(url) - 1] = '\0';
    return true;
}

/* Flags are taken as text, to be assigned after the file. `given` gets a string, or a gboolean, for each setting. */
typedef union {
    char *text;
    gboolean is_set;
} Flag;

static void add_flags(GOptionContext *context, Flag *given, GStringChunk *helps, SettingFlags flags) {
    for (size_t i = 0; i < (flags == DATA_FLAG_ONLY ? 1 : SETTING_COUNT); i++) {
        const Setting *setting = &SETTINGS[i];
        g_autofree char *help =
            setting->fallback ? g_strdup_printf("%s (%s)", setting->help, setting->fallback) : g_strdup(setting->help);
        GOptionEntry entries[] = {{.long_name = setting->name,
                                   .arg = setting->placeholder ? G_OPTION_ARG_FILENAME : G_OPTION_ARG_NONE,
                                   .arg_data = &given[i],
                                   .description = g_string_chunk_insert(helps, help),
                                   .arg_description = setting->placeholder},
                                  {0}};
        g_option_context_add_main_entries(context, entries, NULL);
    }
}

bool settings_parse(Settings *settings, SettingFlags flags, const char *summary, const GOptionEntry *extra, int argc,
                    char **argv, GError **error) {
    settings_set_defaults(settings);
    g_autofree char *config = NULL;
    Flag given[SETTING_COUNT] = {0};
    const GOptionEntry config_entries[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config, "Read settings from this file; flags win", "FILE"}, {0}};
    g_autoptr(GStringChunk) helps = g_string_chunk_new(1024);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, config_entries, NULL);
    add_flags(context, given, helps, flags);
    if (extra)
        g_option_context_add_main_entries(context, extra, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;

    bool valid = !config || read_file(settings, config, error);
    if (!valid)
        g_prefix_error(error, "%s: ", config);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        g_autofree char *text = SETTINGS[i].placeholder ? given[i].text : g_strdup(given[i].is_set ? "true" : NULL);
        valid = valid && (!text || assign(settings, &SETTINGS[i], text, error));
    }
    if (valid && argc > 1)
        return fail(error, ERROR_INVALID, "unexpected argument '%s'; see --help", argv[1]);
    return valid && check_together(settings, error);
}

void settings_clear(Settings *settings) {
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++)
        if (setting->type == G_OPTION_ARG_FILENAME)
            g_clear_pointer((char **)G_STRUCT_MEMBER_P(settings, setting->offset), g_free);
}

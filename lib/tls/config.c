/* A pro_tls_config: where threads find the current settings. */
#include "settings.h"

struct pro_tls_config {
    atomic_size_t references;
    CRYPTO_RWLOCK *lock; /* held only to replace `current` or to take a reference to it */
    tls_settings *current;
};

pro_tls_config *pro__tls_config_retain(pro_tls_config *config) {
    atomic_fetch_add(&config->references, 1);
    return config;
}

tls_settings *pro__tls_config_settings(pro_tls_config *config) {
    tls_lock(config->lock);
    tls_settings *settings = config->current;
    atomic_fetch_add(&settings->references, 1);
    CRYPTO_THREAD_unlock(config->lock);
    return settings;
}

/* Gives the caller the reason, or a general one where no step had any. */
static int report(int error, pro_reason *found, pro_reason *why) {
    if (error && !found->text[0])
        pro__tls_explain(found, error, "cannot set up TLS: %s", pro_strerror(error));
    if (why)
        *why = *found;
    return error;
}

static int create(pro_tls_config **created, const pro_tls_options *options, bool is_server,
                  pro_reason *why) {
    pro_reason found = {""};
    if (!created)
        return report(PRO_EINVAL, &found, why);
    pro_tls_config *config = OPENSSL_zalloc(sizeof *config);
    if (config)
        atomic_init(&config->references, 1);
    int error = PRO_ENOMEM;
    if (config && (config->lock = CRYPTO_THREAD_lock_new()))
        error = pro__tls_settings_create(
            &config->current, options ? options : &(pro_tls_options){0}, is_server, NULL, &found);
    if (error)
        pro_tls_config_release(config);
    *created = error ? NULL : config;
    return report(error, &found, why);
}

int pro_tls_server_config(pro_tls_config **config, const pro_tls_options *options,
                          pro_reason *why) {
    return create(config, options, true, why);
}

int pro_tls_client_config(pro_tls_config **config, const pro_tls_options *options,
                          pro_reason *why) {
    return create(config, options, false, why);
}

int pro_tls_config_reload(pro_tls_config *config, const pro_tls_options *options, pro_reason *why) {
    pro_reason found = {""};
    if (!config || !options)
        return report(pro__tls_explain(&found, PRO_EINVAL, "a reload needs a config and options"),
                      &found, why);
    tls_settings *old = pro__tls_config_settings(config), *fresh;
    int error = pro__tls_settings_create(&fresh, options, old->is_server, old, &found);
    pro__tls_settings_release(old);
    if (!error) {
        tls_lock(config->lock);
        old = config->current; /* another thread may have reloaded meanwhile */
        config->current = fresh;
        CRYPTO_THREAD_unlock(config->lock);
        pro__tls_settings_release(old);
    }
    return report(error, &found, why);
}

void pro_tls_config_release(pro_tls_config *config) {
    if (!config || atomic_fetch_sub(&config->references, 1) > 1)
        return;
    pro__tls_settings_release(config->current);
    CRYPTO_THREAD_lock_free(config->lock);
    OPENSSL_free(config);
}

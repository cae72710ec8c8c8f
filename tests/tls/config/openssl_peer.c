#include "openssl_peer.h"
#include "support/layers.h"

static void free_context(void *context) {
    SSL_CTX_free(context);
}

static void free_ssl(void *ssl) {
    SSL_free(ssl);
}

SSL_CTX *context_for(const SSL_METHOD *method, const pro_tls_identity *identity) {
    SSL_CTX *context = SSL_CTX_new(method);
    CHECK(context);
    test_cleanup(free_context, context);
    CHECK(!identity ||
          (SSL_CTX_use_certificate_chain_file(context, identity->certificate_file) &&
           SSL_CTX_use_PrivateKey_file(context, identity->key_file, SSL_FILETYPE_PEM)));
    return context;
}

peer face(pro_loop *loop, SSL_CTX *context, pro_tls_config *config, const char *host) {
    test_pair below = tcp_pair(loop);
    peer self = {SSL_new(context), below.far, wrap(config, below.near, host)};
    CHECK(self.ssl);
    test_cleanup(free_ssl, self.ssl);
    SSL_set_bio(self.ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    (host ? SSL_set_accept_state : SSL_set_connect_state)(self.ssl);
    return self;
}

void send_all_but(peer self, size_t held) {
    BIO *output = SSL_get_wbio(self.ssl);
    size_t size = BIO_ctrl_pending(output) - held;
    char *data = test_alloc(size + 1);
    CHECK(!size || BIO_read(output, data, (int)size) == (int)size);
    CHECK_OK(pro_block_on(pro_handle_loop(self.socket), pro_write(self.socket, data, size)));
}

void take_turn(peer self) {
    send_all_but(self, 0);
    char data[4096];
    pro_result got =
        pro_block_on(pro_handle_loop(self.socket), pro_read(self.socket, data, sizeof data));
    CHECK_OK(got);
    CHECK_EQ(BIO_write(SSL_get_rbio(self.ssl), data, (int)got.bytes), got.bytes);
}

int shake(peer self) {
    start(pro_handle_loop(self.ours), pro_tls_handshake(self.ours));
    int outcome;
    while ((outcome = SSL_get_error(self.ssl, SSL_do_handshake(self.ssl))) == SSL_ERROR_WANT_READ)
        take_turn(self);
    return outcome;
}

void expect_shutdown(peer self) {
    char byte;
    int outcome;
    while ((outcome = SSL_get_error(self.ssl, SSL_read(self.ssl, &byte, 1))) == SSL_ERROR_WANT_READ)
        take_turn(self);
    CHECK_EQ(outcome, SSL_ERROR_ZERO_RETURN);
}

void converse(peer self) {
    CHECK_EQ(shake(self), SSL_ERROR_NONE);
    CHECK_EQ(SSL_write(self.ssl, "hi", 2), 2);
    send_all_but(self, 0);
    expect_text(self.ours, "hi");
    CHECK_OK(pro_block_on(pro_handle_loop(self.ours), pro_shutdown(self.ours)));
    expect_shutdown(self);
}

// Echo on Asio, over TCP or UDP. It is built twice, for epoll and for io_uring. Its manual's advice
// for one thread applies: no locking, a concrete executor, and handlers whose memory is recycled.
extern "C" {
#include "peers/peer.h"
}

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ip/udp.hpp>
#include <asio/version.hpp>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <string>

namespace {

using asio::ip::tcp;
using asio::ip::udp;
using executor = asio::io_context::executor_type;
using stream_socket = asio::basic_stream_socket<tcp, executor>;
using acceptor = asio::basic_socket_acceptor<tcp, executor>;
using datagram_socket = asio::basic_datagram_socket<udp, executor>;

constexpr size_t min_buffer_size = 4096;
constexpr size_t datagrams_at_once = 32;
size_t buffer_size;
size_t write_limit;

// It has one operation in flight, and deletes itself when one fails.
class connection {
  public:
    explicit connection(stream_socket socket)
        : socket_(std::move(socket)), buffer_(new char[buffer_size]) {
    }

    void read() {
        socket_.async_read_some(asio::buffer(buffer_.get(), buffer_size),
                                [this](std::error_code error, size_t size) {
                                    if (error)
                                        delete this;
                                    else
                                        write(0, size);
                                });
    }

  private:
    void write(size_t from, size_t end) {
        auto reply = asio::buffer(buffer_.get() + from, std::min(end - from, write_limit));
        socket_.async_write_some(reply, [this, from, end](std::error_code error, size_t size) {
            if (error)
                delete this;
            else if (from + size < end)
                write(from + size, end);
            else
                read();
        });
    }

    stream_socket socket_;
    std::unique_ptr<char[]> buffer_;
};

void accept(acceptor &listener) {
    listener.async_accept([&listener](std::error_code error, stream_socket socket) {
        if (!error)
            (new connection(std::move(socket)))->read();
        accept(listener);
    });
}

class datagram {
  public:
    void receive(datagram_socket &socket) {
        socket.async_receive_from(asio::buffer(data_), sender_,
                                  [this, &socket](std::error_code error, size_t size) {
                                      peer_check(-error.value(), "receive");
                                      send(socket, size);
                                  });
    }

  private:
    void send(datagram_socket &socket, size_t size) {
        socket.async_send_to(asio::buffer(data_, size), sender_,
                             [this, &socket](std::error_code error, size_t) {
                                 peer_check(-error.value(), "send");
                                 receive(socket);
                             });
    }

    udp::endpoint sender_;
    char data_[min_buffer_size];
};

void run(asio::io_context &context, int socket) {
    std::string version = std::to_string(ASIO_VERSION / 100000) + "." +
                          std::to_string(ASIO_VERSION / 100 % 1000) + "." +
                          std::to_string(ASIO_VERSION % 100);
    peer_announce(socket, "Asio", version.c_str());
    context.run();
}

// Asio decides for itself whether a socket blocks.
int blocking(int socket) {
    peer_check(fcntl(socket, F_SETFL, 0) ? -errno : 0, "fcntl");
    return socket;
}

} // namespace

int main() try {
    buffer_size = std::max(static_cast<size_t>(peer_message_size()), min_buffer_size);
    write_limit = peer_write_limit();
    asio::io_context context(ASIO_CONCURRENCY_HINT_UNSAFE);
    if (peer_uses_datagrams()) {
        datagram_socket socket(context.get_executor(), udp::v4(), blocking(peer_bind_datagrams()));
        auto datagrams = std::make_unique<datagram[]>(datagrams_at_once);
        for (size_t i = 0; i < datagrams_at_once; i++)
            datagrams[i].receive(socket);
        run(context, socket.native_handle());
    } else {
        acceptor listener(context.get_executor(), tcp::v4(), blocking(peer_listen()));
        accept(listener);
        run(context, listener.native_handle());
    }
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}

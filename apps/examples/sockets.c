/* Signs a flow and verifies it with plain sockets. Both ends are here, joined over loopback.
 *   cc sockets.c $(pkg-config --cflags --libs flowsign) */
#define _DEFAULT_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <flowsign/flowsign.h>
#include <stdio.h>
#include <time.h>

static void check(flowsign_status status) {
  if (status != FLOWSIGN_OK) errx(1, "%s", flowsign_status_text(status));
}

static flowsign_time now(void) {
  struct timespec steady, wall;
  clock_gettime(CLOCK_MONOTONIC, &steady);
  clock_gettime(CLOCK_REALTIME, &wall);
  return (flowsign_time){steady.tv_sec * 1000000000LL + steady.tv_nsec,
                         wall.tv_sec * 1000000000LL + wall.tv_nsec};
}

static void send_block(void* udp, const flowsign_datagram* datagrams, size_t count) {
  for (size_t i = 0; i < count; ++i) send(*(int*)udp, datagrams[i].data, datagrams[i].size, 0);
}

static void print_message(void* file, const flowsign_message* message) {
  fprintf(file, "authentic: %.*s\n", (int)message->size, (const char*)message->data);
}

int main(void) {
  int udp = socket(AF_INET, SOCK_DGRAM, 0);
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  struct sockaddr* self = (struct sockaddr*)&address;
  socklen_t size = sizeof address;
  if (bind(udp, self, size) || getsockname(udp, self, &size) || connect(udp, self, size))
    err(1, "socket");

  flowsign_key_settings kind;
  flowsign_secret_key* key;
  flowsign_public_key* public_key;
  flowsign_trust* trust;
  flowsign_key_settings_init(&kind, sizeof kind);
  check(flowsign_secret_key_generate(&kind, &key, NULL));
  check(flowsign_secret_key_public(key, &public_key));
  check(flowsign_trust_new(&trust));
  check(flowsign_trust_add(trust, public_key));

  flowsign_signer_settings signing;
  flowsign_signer* signer;
  flowsign_signer_settings_init(&signing, sizeof signing);
  signing.stream = "example", signing.emit = send_block, signing.user = &udp;
  check(flowsign_signer_new(key, &signing, &signer, NULL));

  flowsign_verifier_settings verifying;
  flowsign_verifier* verifier;
  flowsign_verifier_settings_init(&verifying, sizeof verifying);
  verifying.stream = "example", verifying.deliver = print_message, verifying.user = stdout;
  check(flowsign_verifier_new(trust, &verifying, &verifier, NULL));

  /* A sender that keeps running also calls flowsign_signer_tick at flowsign_signer_deadline. */
  const flowsign_datagram words[] = {{(const uint8_t*)"one", 3, 0}, {(const uint8_t*)"two", 3, 0}};
  send(udp, "unsigned", 8, 0);
  check(flowsign_signer_push(signer, words, 2, now(), NULL));
  check(flowsign_signer_finish(signer, now()));
  while (flowsign_verifier_sender_state(verifier, now()) != FLOWSIGN_SENDER_FINISHED) {
    uint8_t buffer[1500];
    const ssize_t got = recv(udp, buffer, sizeof buffer, 0);
    if (got < 0) err(1, "recv");
    check(flowsign_verifier_push(verifier, &(flowsign_datagram){buffer, got, 0}, 1, now()));
  }
  printf("rejected: %d\n", (int)flowsign_verifier_verdicts(verifier, FLOWSIGN_MALFORMED));

  flowsign_verifier_free(verifier);
  flowsign_signer_free(signer);
  flowsign_trust_free(trust);
  flowsign_public_key_free(public_key);
  flowsign_secret_key_free(key);
}

/* flowsign: keys, sets of trusted keys, and signatures on single messages. */
#ifndef FLOWSIGN_KEYS_H
#define FLOWSIGN_KEYS_H

#include <flowsign/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct flowsign_secret_key flowsign_secret_key;
typedef struct flowsign_public_key flowsign_public_key;
typedef struct flowsign_trust flowsign_trust;

#define FLOWSIGN_FINGERPRINT_SIZE 32

typedef enum flowsign_scheme {
  FLOWSIGN_ED25519 = 1,
  FLOWSIGN_EFFS = 2,
  FLOWSIGN_RSA = 3,
  FLOWSIGN_ECDSA = 4,
  FLOWSIGN_SCHEME_MAX_ = 0x7fffffff
} flowsign_scheme;

typedef struct flowsign_key_settings {
  size_t size;
  flowsign_scheme scheme; /* default FLOWSIGN_ED25519 */
  uint32_t bits;          /* modulus of eFFS and RSA; 0 means 2048 */
  uint32_t levels;        /* eFFS only; 0 means 1 */
} flowsign_key_settings;

FLOWSIGN_API void flowsign_key_settings_init(flowsign_key_settings* settings, size_t size);
FLOWSIGN_API flowsign_status flowsign_secret_key_generate(const flowsign_key_settings* settings,
                                                          flowsign_secret_key** out,
                                                          flowsign_error* error);
/* `text` is the content of a key file: flowsign's own, or PEM. */
FLOWSIGN_API flowsign_status flowsign_secret_key_parse(const char* text, size_t size,
                                                       flowsign_secret_key** out,
                                                       flowsign_error* error);
FLOWSIGN_API flowsign_status flowsign_secret_key_public(const flowsign_secret_key* key,
                                                        flowsign_public_key** out);
FLOWSIGN_API void flowsign_secret_key_free(flowsign_secret_key* key);
FLOWSIGN_API void flowsign_public_key_free(flowsign_public_key* key);

FLOWSIGN_API flowsign_status flowsign_trust_new(flowsign_trust** out);
FLOWSIGN_API flowsign_status flowsign_trust_add(flowsign_trust* trust,
                                                const flowsign_public_key* key);
/* Adds every key of a trust file or public key file, or none of them. */
FLOWSIGN_API flowsign_status flowsign_trust_parse(flowsign_trust* trust, const char* text,
                                                  size_t size, flowsign_error* error);
FLOWSIGN_API void flowsign_trust_free(flowsign_trust* trust);

#ifdef __cplusplus
}
#endif
#endif

/* Incremental eFFS: check a quarter of a signature now, and the rest when there is time.
 *   cc levels.c $(pkg-config --cflags --libs flowsign) */
#include <err.h>
#include <flowsign/flowsign.h>
#include <stdio.h>
#include <stdlib.h>

static void check(flowsign_status status) {
  if (status != FLOWSIGN_OK) errx(1, "%s", flowsign_status_text(status));
}

int main(void) {
  flowsign_key_settings settings;
  flowsign_key_settings_init(&settings, sizeof settings);
  settings.scheme = FLOWSIGN_EFFS;
  settings.levels = 4;

  flowsign_secret_key* key;
  flowsign_public_key* public_key;
  flowsign_error error;
  if (flowsign_secret_key_generate(&settings, &key, &error)) errx(1, "%s", error.message);
  check(flowsign_secret_key_public(key, &public_key));

  uint8_t message[] = "valve 7: open";
  const size_t size = flowsign_public_key_signature_size(public_key);
  uint8_t* signature = malloc(size);
  if (signature == NULL) err(1, "malloc");
  check(flowsign_sign(key, message, sizeof message, signature, size));

  /* Each step pays only for the level that it adds. */
  check(flowsign_verify(public_key, message, sizeof message, signature, size, 1, NULL));
  printf("level 1: %u bits\n", flowsign_public_key_strength_bits(public_key, 1));
  for (uint32_t level = 2; level <= settings.levels; ++level) {
    check(flowsign_raise(public_key, message, sizeof message, signature, size, level - 1, level));
    printf("level %u: %u bits\n", level, flowsign_public_key_strength_bits(public_key, level));
  }

  message[6] = '8';
  const flowsign_status altered =
      flowsign_verify(public_key, message, sizeof message, signature, size, 1, NULL);
  printf("altered: %s\n", altered == FLOWSIGN_OK ? "accepted" : "rejected");

  free(signature);
  flowsign_public_key_free(public_key);
  flowsign_secret_key_free(key);
}

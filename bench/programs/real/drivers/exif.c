/* libexif loads 64 bytes. */
#include <klee/klee.h>
#include <libexif/exif-data.h>

int main(void) {
  static unsigned char in[64];
  klee_make_symbolic(in, sizeof in, "in");
  ExifData *data = exif_data_new();
  exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  exif_data_load_data(data, in, sizeof in);
  exif_data_unref(data);
  return 0;
}

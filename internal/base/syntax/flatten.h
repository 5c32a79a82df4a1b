#include <stdbool.h>
#include <stdint.h>

// A FlatNode is Go's node, field for field.
typedef struct {
  uint16_t kind, field;
  int32_t start, end, line, after, parent;
} FlatNode;

// The caller frees nodes, which is NULL if the parser gave up.
typedef struct {
  FlatNode *nodes;
  int32_t count;
  bool broken;
} FlatTree;

FlatTree flatten(const void *language, const char *text, uint32_t length, uint64_t patience_micros, int32_t deepest);
void use_system_allocator(void);

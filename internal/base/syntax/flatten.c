//go:build cgo

// Crossing between Go and C for each node costs more than parsing does, so one call
// parses a file and copies its tree into an array.

#include "flatten.h"

#include <stdlib.h>

// The part of tree_sitter/api.h that is used here. The library is compiled by its Go
// binding, whose headers cgo cannot reach from another module.
typedef struct { uint32_t context[4]; const void *id, *tree; } TSNode;
typedef struct { const void *tree, *id; uint32_t context[3]; } TSTreeCursor;
typedef struct { uint32_t row, column; } TSPoint;

void ts_set_allocator(void *, void *, void *, void *);
void *ts_parser_new(void);
void ts_parser_delete(void *);
bool ts_parser_set_language(void *, const void *);
void ts_parser_set_timeout_micros(void *, uint64_t);
void *ts_parser_parse_string(void *, const void *, const char *, uint32_t);
void ts_tree_delete(void *);
TSNode ts_tree_root_node(const void *);
bool ts_node_has_error(TSNode);
uint32_t ts_node_descendant_count(TSNode);
uint16_t ts_node_symbol(TSNode);
uint32_t ts_node_start_byte(TSNode);
uint32_t ts_node_end_byte(TSNode);
TSPoint ts_node_start_point(TSNode);
TSTreeCursor ts_tree_cursor_new(TSNode);
void ts_tree_cursor_delete(TSTreeCursor *);
TSNode ts_tree_cursor_current_node(const TSTreeCursor *);
uint16_t ts_tree_cursor_current_field_id(const TSTreeCursor *);
bool ts_tree_cursor_goto_first_child(TSTreeCursor *);
bool ts_tree_cursor_goto_next_sibling(TSTreeCursor *);
bool ts_tree_cursor_goto_parent(TSTreeCursor *);

// The binding sends every allocation through Go, which halves the parser's speed.
void use_system_allocator(void) { ts_set_allocator(NULL, NULL, NULL, NULL); }

static void copy(TSTreeCursor *cursor, FlatTree *flat, int32_t deepest) {
  for (int32_t parent = 0, depth = 0;;) {
    TSNode node = ts_tree_cursor_current_node(cursor);
    int32_t at = flat->count++;
    flat->nodes[at] = (FlatNode){
        ts_node_symbol(node),   ts_tree_cursor_current_field_id(cursor), ts_node_start_byte(node),
        ts_node_end_byte(node), ts_node_start_point(node).row + 1,       at + 1, parent,
    };
    if (depth < deepest && ts_tree_cursor_goto_first_child(cursor)) {
      parent = at;
      depth++;
      continue;
    }
    while (!ts_tree_cursor_goto_next_sibling(cursor)) {
      if (!ts_tree_cursor_goto_parent(cursor)) return;
      flat->nodes[parent].after = flat->count;
      parent = flat->nodes[parent].parent;
      depth--;
    }
  }
}

FlatTree flatten(const void *language, const char *text, uint32_t length, uint64_t patience_micros, int32_t deepest) {
  FlatTree flat = {0};
  void *parser = ts_parser_new();
  ts_parser_set_language(parser, language);
  ts_parser_set_timeout_micros(parser, patience_micros);
  void *tree = ts_parser_parse_string(parser, NULL, text, length);
  ts_parser_delete(parser);
  if (!tree) return flat;

  TSNode root = ts_tree_root_node(tree);
  flat.broken = ts_node_has_error(root);
  flat.nodes = calloc(ts_node_descendant_count(root) + 1, sizeof(FlatNode));
  if (flat.nodes) {
    flat.count = 1; // the first node stands for none
    TSTreeCursor cursor = ts_tree_cursor_new(root);
    copy(&cursor, &flat, deepest);
    ts_tree_cursor_delete(&cursor);
  }
  ts_tree_delete(tree);
  return flat;
}

/* The keys that narrow the table or change what its rows stand for. */
#pragma once

#include "view/browser/browser_state.h"

void zoom_thread(struct browser *browser, int key);
/* 'k' is for the kernel. */
void zoom_module(struct browser *browser, int key);
/* 'x' ignores the frame, and any other key focuses on it. */
void zoom_frame(struct browser *browser, int key);
void zoom_value(struct browser *browser, int key);
void toggle_idle(struct browser *browser, int key);
/* 'G' adds or removes one key, and any other key leaves just one. */
void choose_grouping(struct browser *browser, int key);
void search_rows(struct browser *browser, int key);
void zoom_out(struct browser *browser, int key);

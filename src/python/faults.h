/*
 * Keeps Python alive when a mapped file shrinks. The missing pages read as zeros, which lets the
 * pass reach a point where it can stop; nothing that it finds from then on is handed over.
 */
#pragma once

#include "base/mapped_faults.h"

/* For the calling thread and those that it starts. Returns `outer`. Both need the GIL. */
struct mapped_fault *faults_watch(struct mapped_fault *fault);
void faults_unwatch(struct mapped_fault *outer);

/* Input to bindgen: every declaration of a foreign library that we rely on.
 *
 * These are our own descriptions of other projects' binary interfaces, cut down to the members
 * that we read. A struct marked "head" stops early and is only ever used through a pointer.
 * The prefix oca_ lets a test include them beside the real headers and compare layouts. */
#ifndef OCA_ALL_H
#define OCA_ALL_H

#include "mca.h"
#include "mca_var.h"
#include "messaging.h"
#include "repository.h"
#include "runtime.h"
#include "pmix.h"
#include "ucx.h"

#endif

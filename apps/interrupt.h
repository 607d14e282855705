#pragma once

namespace paraph {

// From now on Ctrl-C, SIGTERM, a closed terminal or a closed pipe only ask the program to stop.
// Another Ctrl-C or SIGTERM, a second or more later, ends it at once.
void catch_interrupts();

bool was_interrupted();

}  // namespace paraph

/* The model against the library as it is shipped. tests/faults runs it against a hostile system. */
#include "model.h"

BARE_TEST(model, random_use_keeps_the_contract) {
    model_check(&(model_plan){.test = "model/random_use_keeps_the_contract", .runs = 12});
}

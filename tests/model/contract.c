/* The model against the library as it is shipped. tests/faults runs it against a hostile system. */
#include "model.h"

BARE_TEST(model, random_use_keeps_the_contract) {
    model_check(&(model_plan){.test = "model/random_use_keeps_the_contract", .runs = 12});
}

BARE_TEST(model, work_that_can_finish_does_under_scarcity) {
#ifdef TEST_WITH_LIBKQUEUE
    SKIP("libkqueue needs descriptors of its own to watch one");
#endif
    model_check(&(model_plan){
        .test = "model/work_that_can_finish_does_under_scarcity", .runs = 12, .scarce = true});
}

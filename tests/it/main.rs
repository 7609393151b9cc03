//! Every integration test, in one binary. Random tests are seeded, so a failure repeats.

mod allocations;
mod builds;
mod command_line;
mod engines;
mod exports;
mod hostile;
mod imports;
mod landforms;
mod layers;
mod library;
mod live;
mod manual;
mod materials;
mod pictures;
mod projects;
mod random;
mod rig;
mod roads;
mod round_trips;
mod scatter;
mod sculpting;
mod surveys;
mod water;
mod window;

//! The library, used from outside as another program would use it.

mod first_release;

//! DNS messages as bytes. No I/O.

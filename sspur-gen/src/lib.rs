//! The front stage: packages in, graph out.

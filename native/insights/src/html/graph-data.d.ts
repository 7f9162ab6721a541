// The graph page's data, for the type checker, as `graph` in `mod.rs` writes it.

interface PageData {
  nodes: GraphNode[];
  words: string[];
  critical_path: number[];
  knows_cache: boolean;
}

interface GraphNode {
  name: string;
  kind: string;
  package: string;
  members: string[];
  size: number;
  outputs: string[];
  /** Places in `words`. */
  command: number[];
  /** The inputs that no node makes, as places in `words`. */
  sources: number[];
  /** Places in `nodes`. */
  after: number[];
  cached: boolean;
}

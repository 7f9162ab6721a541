// The report page's data, for the type checker: the part of `Insights` in `../model.rs` that the scripts read.

interface PageData {
  outcome: string;
  seconds: number;
  cores: number;
  memory_peak: number;
  memory_budget: number;
  kinds: { kind: string; ran: number; cached: number; skipped: number; cached_seconds: number }[];
  idle: { cause: string; explanation: string; core_seconds: number; spans: [number, number, number][] }[];
  critical_path: number[];
  nodes: Step[];
  functions: ProfiledFunction[];
  isolated: Definition[];
  time_traces: { compiles: number; seconds: number; headers: Ranked[]; templates: Ranked[]; functions: Ranked[] };
  notes: string[];
}

interface Ranked {
  name: string;
  seconds: number;
  own_seconds: number;
  compiles: number;
}

interface Step {
  name: string;
  kind: string;
  package: string;
  members: string[];
  state: "ran" | "remote" | "cached" | "failed" | "skipped";
  start: number | null;
  seconds: number;
  lane: number;
  memory: number;
  batch: number;
  reason: string | null;
  function_share: number | null;
}

interface Definition {
  name: string;
  package: string;
  source: string;
  size: number;
  tier: string;
}

interface ProfiledFunction extends Definition {
  unit: string;
  node: number;
  seconds: number;
  share: number;
  cached: boolean;
  isolated: boolean;
  copy: boolean;
  inlined: number;
  inlinees: { name: string; count: number; size: number }[];
  spans: [number, number][];
}

import type { components, operations } from "./schema";

type Schemas = components["schemas"];

export type Activity = Schemas["Activity"];
export type Chip = Schemas["Chip"];
export type Cluster = Schemas["Cluster"];
export type Hit = Schemas["Hit"];
export type Judgement = Schemas["Verdict"];
export type Keyword = Schemas["Keyword"];
export type Photo = Schemas["Photo"];
export type PhotoDetails = Schemas["PhotoDetails"];
export type Problem = Schemas["Failure"];
export type Region = operations["regions"]["responses"][200]["content"]["application/json"]["items"][number];
export type Results = Schemas["Results"];
export type Search = Schemas["Search"];
export type Status = Schemas["Status"];

export type Box = Schemas["Box"];
export type Outline = Schemas["Outline"];

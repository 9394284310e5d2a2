// Plays one game, knowing nothing but the contracts in protos/.
//
//     npm ci --prefix examples/node
//     planproof run --agent 'node examples/node/play.js' --out runs/node
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const { PLANPROOF_SERVER: address, PLANPROOF_GAME_TOKEN: gameToken } = process.env;
if (!address || !gameToken) {
  console.error("Set PLANPROOF_SERVER and PLANPROOF_GAME_TOKEN.");
  process.exit(2);
}

const contract = protoLoader.loadSync("planproof/chat/v1/chat.proto", {
  includeDirs: [fileURLToPath(new URL("../../protos", import.meta.url))],
  longs: Number, // every sum of money fits a double exactly
  enums: String,
  defaults: true,
});
const { ChatService } = grpc.loadPackageDefinition(contract).planproof.chat.v1;
const { PLANPROOF_TLS_CA: authority, PLANPROOF_TLS_NAME: name } = process.env;
const credentials = authority
  ? grpc.credentials.createSsl(authority === "system" ? null : readFileSync(authority))
  : grpc.credentials.createInsecure();
const client = new ChatService(address, credentials, {
  "grpc.enable_http_proxy": 0,
  ...(authority && name && { "grpc.ssl_target_name_override": name }),
});
const call = promisify(client.send.bind(client));
const PASSING = ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "ABORTED", "DEADLINE_EXCEEDED", "CANCELLED"];

// Every attempt carries the same request id, so the message acts once however often it is sent.
async function send(...commands) {
  const request = { gameToken, text: commands.map((c) => `@chat ${c}`).join("\n"), requestId: randomUUID() };
  for (let attempt = 0; ; attempt++) {
    try {
      const reply = await call(request, { deadline: Date.now() + 120_000 });
      if (reply.outcome.refusal) throw new Error(reply.text);
      return reply;
    } catch (error) {
      if (attempt === 6 || !PASSING.includes(grpc.status[error.code])) throw error;
      await pause(100 * 2 ** attempt);
    }
  }
}

// Asks about the smallest rounds, keeps the larger two thirds, and serves the biggest first.
async function play() {
  const { founders, terms } = (await send("briefing")).outcome.effects[0].briefing;
  const rounds = new Map(founders.map((founder) => [founder.name, founder.round]));
  const biggestFirst = () => [...rounds.keys()].sort((a, b) => rounds.get(b) - rounds.get(a));

  for (const name of biggestFirst().reverse().slice(0, terms.questionsPerWeek)) {
    rounds.set(name, (await send(`ask ${name} round`)).outcome.effects[0].answer.estimate);
  }
  const kept = biggestFirst();
  const dropped = kept.splice(Math.ceil((2 * kept.length) / 3));
  let reply = await send(...dropped.map((name) => `drop ${name}`), `queue all loose ${kept.join(" ")}`);
  while (!reply.gameOver) reply = await send("step event");

  const { npv, bar, verdict } = reply.outcome.ending;
  console.log(JSON.stringify({ npv, bar, verdict }));
}

try {
  await play();
} catch (error) {
  console.error(error.details ?? error.message);
  process.exitCode = 2;
} finally {
  client.close();
}

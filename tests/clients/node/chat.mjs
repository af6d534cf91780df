// Hold a chat through a Node client for each line of input. `ask` in test_chat_clients.py has the format.
import { createInterface } from "node:readline";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { AIMessageChunk, HumanMessage } from "@langchain/core/messages";
import { ChatOpenAI } from "@langchain/openai";
import { generateText, streamText } from "ai";
import OpenAI from "openai";

async function withOpenAI({ url, key, stream }, turns) {
  const { completions } = new OpenAI({ baseURL: url, apiKey: key }).chat;
  const messages = [];
  for (const turn of turns) {
    messages.push({ role: "user", content: turn.prompt });
    let completion;
    if (stream) {
      turn.reasoning = "";
      completion = await completions
        .stream({ model: "any", messages, stream_options: { include_usage: true } })
        .on("content", (delta) => (turn.text += delta))
        .on("chunk", (chunk) => (turn.reasoning += chunk.choices[0]?.delta.reasoning_content ?? ""))
        .finalChatCompletion();
    } else {
      completion = await completions.create({ model: "any", messages });
      turn.text = completion.choices[0].message.content;
      turn.reasoning = completion.choices[0].message.reasoning_content ?? "";
    }
    const { choices, usage } = completion;
    turn.calls = choices[0].message.tool_calls?.length ?? 0;
    turn.finish = choices[0].finish_reason;
    turn.tokens = usage && [usage.prompt_tokens, usage.completion_tokens];
    messages.push(choices[0].message);
  }
}

async function withLangChain({ url, key, stream }, turns) {
  const model = new ChatOpenAI({ model: "any", apiKey: key, configuration: { baseURL: url } });
  const messages = [];
  for (const turn of turns) {
    messages.push(new HumanMessage(turn.prompt));
    let reply = new AIMessageChunk("");
    if (stream) {
      for await (const chunk of await model.stream(messages)) {
        reply = reply.concat(chunk);
        turn.text += chunk.text;
      }
    } else {
      reply = await model.invoke(messages);
      turn.text = reply.text;
    }
    const usage = reply.usage_metadata;
    turn.reasoning = reply.additional_kwargs.reasoning_content ?? "";
    turn.calls = reply.tool_calls.length;
    turn.finish = reply.response_metadata.finish_reason;
    turn.tokens = usage && [usage.input_tokens, usage.output_tokens];
    messages.push(reply);
  }
}

const withVercel = (makeModel) => async ({ url, key, stream }, turns) => {
  const model = makeModel({ name: "moorage", baseURL: url, apiKey: key, includeUsage: true });
  const messages = [];
  for (const turn of turns) {
    messages.push({ role: "user", content: turn.prompt });
    let result;
    if (stream) {
      result = streamText({ model, messages, onError() {} });
      for await (const part of result.fullStream) {
        if (part.type === "text-delta") turn.text += part.text;
        if (part.type === "error") throw part.error;
      }
    } else {
      result = await generateText({ model, messages });
      turn.text = result.text;
    }
    const usage = await result.usage;
    turn.reasoning = (await result.reasoningText) ?? "";
    turn.calls = (await result.toolCalls).length;
    turn.finish = await result.finishReason;
    turn.tokens = [usage.inputTokens, usage.outputTokens];
    messages.push(...(await result.response).messages);
  }
};

const clients = {
  openai: withOpenAI,
  langchain: withLangChain,
  vercel: withVercel((options) => createOpenAICompatible(options)("any")),
  "vercel-openai": withVercel((options) => createOpenAI(options).chat("any")),
  "vercel-responses": withVercel((options) => createOpenAI(options)("any")),
};

for await (const line of createInterface({ input: process.stdin })) {
  const chat = JSON.parse(line);
  const turns = chat.prompts.map((prompt) => ({ prompt, text: "" }));
  await clients[chat.client](chat, turns).catch((error) => (turns.at(-1).error = error.message));
  console.log(JSON.stringify(turns));
}

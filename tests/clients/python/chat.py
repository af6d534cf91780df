"""Hold a chat through a Python client for each line of input. `ask` in test_chat_clients.py has the format."""

import json
import sys

import openai
from langchain_core.messages import AIMessageChunk, HumanMessage
from langchain_openai import ChatOpenAI


def with_openai(url, key, stream, turns):
    completions = openai.OpenAI(base_url=url, api_key=key).chat.completions
    messages = []
    for turn in turns:
        messages.append({"role": "user", "content": turn["prompt"]})
        if stream:
            with completions.stream(model="any", messages=messages, stream_options={"include_usage": True}) as events:
                for event in events:
                    if event.type == "content.delta":
                        turn["text"] += event.delta
                completion = events.get_final_completion()
        else:
            completion = completions.create(model="any", messages=messages)
            turn["text"] = completion.choices[0].message.content
        [choice] = completion.choices
        turn["reasoning"] = getattr(choice.message, "reasoning_content", "")
        turn["calls"] = len(choice.message.tool_calls or ())
        turn["finish"] = choice.finish_reason
        turn["tokens"] = completion.usage and [completion.usage.prompt_tokens, completion.usage.completion_tokens]
        messages.append(choice.message)


def with_langchain(url, key, stream, turns):
    model = ChatOpenAI(base_url=url, api_key=key, model="any", stream_usage=True)
    messages = []
    for turn in turns:
        messages.append(HumanMessage(turn["prompt"]))
        if stream:
            reply = AIMessageChunk("")
            for chunk in model.stream(messages):
                reply += chunk
                turn["text"] += chunk.text
        else:
            reply = model.invoke(messages)
            turn["text"] = reply.text
        usage = reply.usage_metadata
        turn["calls"] = len(reply.tool_calls)
        turn["finish"] = reply.response_metadata["finish_reason"]
        turn["tokens"] = usage and [usage["input_tokens"], usage["output_tokens"]]
        messages.append(reply)


for line in sys.stdin:
    chat = json.loads(line)
    turns = [{"prompt": prompt, "text": ""} for prompt in chat["prompts"]]
    try:
        {"openai": with_openai, "langchain": with_langchain}[chat["client"]](
            chat["url"], chat["key"], chat["stream"], turns
        )
    except openai.APIError as error:
        turns[-1]["error"] = str(error)
    print(json.dumps(turns), flush=True)
